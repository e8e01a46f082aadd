---
apiVersion: apps/v1
kind: Deployment
metadata: {name: "${name}"}
spec:
  selector: {matchLabels: {app: "${name}"}}
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  template:
    metadata: {labels: {app: "${name}"}}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: echo
        image: ${image}
        imagePullPolicy: Never
        args: ["${version}"]
        ports: [{name: web, containerPort: 8080}]
        readinessProbe: {tcpSocket: {port: web}, periodSeconds: 1}
        # As any backend must: proxies learn that a pod is stopping no sooner than the pod does.
        lifecycle: {preStop: {sleep: {seconds: 4}}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata: {name: "${name}"}
spec:
  selector: {app: "${name}"}
  ports: [{name: http, port: 80, targetPort: 8080}]
