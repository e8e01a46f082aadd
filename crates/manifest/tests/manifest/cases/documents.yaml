%YAML 1.1
---
---
# Only a comment.
--- # A comment here too.
null
---
apiVersion: v1
kind: Namespace
metadata: {name: twice} #~ warning duplicate-object: documents.yaml:12
...
{apiVersion: v1, kind: Namespace, metadata: {name: twice}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: repeats
  labels:
    app: shop
    app: shop #~ warning duplicate-key: same value
    tier: web
    tier: api #~ duplicate-key: `tier` is written twice
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-separator}
apiVersion: v1 #~ duplicate-key: put a line with `---`
kind: Service
---
kind: Service
metadata:
	name: tab #~ invalid-syntax: indent with spaces
---
hostnames:
- *.example.com #~ invalid-syntax: starts with `*`
---
metadata:
  name: {{ .Release.Name }} #~ invalid-syntax: helm template
---
loop: &loop [*loop] #~ invalid-syntax: its own anchor
---
<<: text #~ invalid-syntax: only maps
---
weight: .inf #~ invalid-syntax: infinity
---
kind: Service #~ not-a-manifest: `apiVersion` is missing
---
- apiVersion: v1 #~ not-a-manifest: found a list
---
stray words #~ not-a-manifest: a single value
---
apiVersion: v1
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: fine}}
- {apiVersion: v1, kind: Namespace, metadata: {name: Wrong}} #~ invalid-value: DNS label
- {metadata: {name: no-kind}} #~ not-a-manifest
kind: List
