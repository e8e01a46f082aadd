# Generated from the types in crates/api by `cargo xtask codegen`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    gateway.networking.k8s.io/policy: Inherited
  name: envoyextensionpolicies.gateway.portico.dev
spec:
  group: gateway.portico.dev
  names:
    categories:
    - portico
    kind: EnvoyExtensionPolicy
    plural: envoyextensionpolicies
    shortNames:
    - eep
    singular: envoyextensionpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.ancestors[0].conditions[?(@.type=="Accepted")].status
      name: Accepted
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Extensions for Gateways and routes.
        properties:
          spec:
            description: >-
              Passes the requests and responses of Gateways, listeners, routes or rules
              through teams' own code.
            properties:
              extProc:
                description: External processors, which a request passes in order after the scripts.
                items:
                  properties:
                    backendRefs:
                      description: >-
                        The Service that speaks Envoy's `ExternalProcessor` protocol over gRPC. Portico
                        takes exactly one.
                      items:
                        description: >-
                          A port of a Service. One in another namespace needs a ReferenceGrant from the
                          policy's kind.
                        properties:
                          group:
                            default: ""
                            description: Empty for a Service.
                            maxLength: 253
                            type: string
                          kind:
                            description: The default is `Service`.
                            maxLength: 63
                            minLength: 1
                            nullable: true
                            type: string
                          name:
                            description: The Service's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: The default is the policy's.
                            maxLength: 63
                            minLength: 1
                            nullable: true
                            type: string
                          port:
                            description: A `port` of the Service, not its `targetPort`.
                            format: uint16
                            maximum: 65535.0
                            minimum: 1.0
                            nullable: true
                            type: integer
                        required:
                        - name
                        type: object
                      maxItems: 16
                      minItems: 1
                      type: array
                    failOpen:
                      default: false
                      description: >-
                        Lets requests go on without the processor when it fails, or when this entry is
                        invalid.
                      type: boolean
                    messageTimeout:
                      description: >-
                        How long the processor may take to answer each message. The default is `200ms`,
                        and the most `1h`.
                      nullable: true
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                    metadata:
                      description: The dynamic metadata that the processor reads and writes.
                      nullable: true
                      properties:
                        accessibleNamespaces:
                          description: The namespaces that the processor is sent.
                          items:
                            maxLength: 253
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                        writableNamespaces:
                          description: The namespaces that it may write. None may start with `envoy.` or `portico.`.
                          items:
                            maxLength: 253
                            minLength: 1
                            type: string
                          maxItems: 8
                          type: array
                      type: object
                    processingMode:
                      description: What the processor is sent. Without it, nothing is.
                      nullable: true
                      properties:
                        allowModeOverride:
                          default: false
                          description: Lets the processor change the mode for one request, with `mode_override`.
                          type: boolean
                        request:
                          description: If present, the request's headers are sent.
                          nullable: true
                          properties:
                            attributes:
                              description: Envoy's attributes to send with the first message, such as `request.path`.
                              items:
                                maxLength: 253
                                pattern: >-
                                  ^(connection\.|source\.|destination\.|request\.|response\.|upstream\.|xds\.route_)[a-z_1-9]*$
                                type: string
                              maxItems: 64
                              type: array
                            body:
                              description: |-
                                How the body is sent. Without it, the body is not. `FullDuplexStreamed` also sends trailers, and does not
                                go with `failOpen`.
                              enum:
                              - Streamed
                              - Buffered
                              - BufferedPartial
                              - FullDuplexStreamed
                              type: string
                          type: object
                        response:
                          description: If present, the response's headers are sent.
                          nullable: true
                          properties:
                            attributes:
                              description: Envoy's attributes to send with the first message, such as `request.path`.
                              items:
                                maxLength: 253
                                pattern: >-
                                  ^(connection\.|source\.|destination\.|request\.|response\.|upstream\.|xds\.route_)[a-z_1-9]*$
                                type: string
                              maxItems: 64
                              type: array
                            body:
                              description: |-
                                How the body is sent. Without it, the body is not. `FullDuplexStreamed` also sends trailers, and does not
                                go with `failOpen`.
                              enum:
                              - Streamed
                              - Buffered
                              - BufferedPartial
                              - FullDuplexStreamed
                              type: string
                          type: object
                      type: object
                    shadowMode:
                      default: false
                      description: >-
                        Sends without waiting for answers, and ignores them. Bodies must then be
                        `Streamed`.
                      type: boolean
                    statusOnError:
                      description: What the client gets when the processor fails. The default is 500.
                      enum:
                      - 400
                      - 401
                      - 402
                      - 403
                      - 404
                      - 405
                      - 406
                      - 407
                      - 408
                      - 409
                      - 410
                      - 411
                      - 412
                      - 413
                      - 414
                      - 415
                      - 416
                      - 417
                      - 421
                      - 422
                      - 423
                      - 424
                      - 426
                      - 428
                      - 429
                      - 431
                      - 500
                      - 501
                      - 502
                      - 503
                      - 504
                      - 505
                      - 506
                      - 507
                      - 508
                      - 510
                      - 511
                      format: uint16
                      maximum: 65535.0
                      minimum: 0.0
                      type: integer
                  required:
                  - backendRefs
                  type: object
                maxItems: 16
                type: array
              lua:
                description: Scripts, in the order in which a request passes them.
                items:
                  properties:
                    backends:
                      description: The Services that `handle:httpCall` may call.
                      items:
                        properties:
                          backendRef:
                            description: The Service that the name stands for.
                            properties:
                              group:
                                default: ""
                                description: Empty for a Service.
                                maxLength: 253
                                type: string
                              kind:
                                description: The default is `Service`.
                                maxLength: 63
                                minLength: 1
                                nullable: true
                                type: string
                              name:
                                description: The Service's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: The default is the policy's.
                                maxLength: 63
                                minLength: 1
                                nullable: true
                                type: string
                              port:
                                description: A `port` of the Service, not its `targetPort`.
                                format: uint16
                                maximum: 65535.0
                                minimum: 1.0
                                nullable: true
                                type: integer
                            required:
                            - name
                            type: object
                          name:
                            description: What the script gives `httpCall` as the cluster.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - backendRef
                        - name
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    failOpen:
                      default: false
                      description: Lets a request go on when its handler throws. Otherwise it gets 500.
                      type: boolean
                    filterContext:
                      additionalProperties: true
                      description: Values that the script reads through `handle:filterContext()`.
                      nullable: true
                      type: object
                    filterContextFrom:
                      description: Further values for `handle:filterContext()`, from Secrets.
                      items:
                        properties:
                          name:
                            description: The value's key in the context.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          secretKeyRef:
                            description: Where the value is. It must be text.
                            properties:
                              key:
                                description: The value's key.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: The Secret's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - key
                            - name
                            type: object
                        required:
                        - name
                        - secretKeyRef
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    inline:
                      description: The script's text, for type `Inline`.
                      nullable: true
                      type: string
                    type:
                      default: Inline
                      description: Where the script's text is.
                      enum:
                      - Inline
                      - ValueRef
                      type: string
                    valueRef:
                      description: |-
                        A ConfigMap in the policy's namespace, for type `ValueRef`. The script is its key `lua` or `main.lua`, or its
                        only key. Every other `NAME.lua` is there for `require("NAME")`.
                      nullable: true
                      properties:
                        group:
                          default: ""
                          description: Empty, or `v1`.
                          enum:
                          - ""
                          - v1
                          type: string
                        kind:
                          description: Always `ConfigMap`.
                          enum:
                          - ConfigMap
                          type: string
                        name:
                          description: The ConfigMap's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: "a script of type Inline takes `inline` and no `valueRef`; write the script under `inline`, or set `type: ValueRef` to read it from a ConfigMap"
                    rule: self.type != 'Inline' || (has(self.inline) && !has(self.valueRef))
                  - message: "a script of type ValueRef takes `valueRef` and no `inline`; name a ConfigMap under `valueRef`, or set `type: Inline`"
                    rule: self.type != 'ValueRef' || (has(self.valueRef) && !has(self.inline))
                maxItems: 16
                type: array
              overridable:
                default: false
                description: >-
                  Lets a policy on a more specific target replace this one. Otherwise both run,
                  this one first.
                type: boolean
              targetRef:
                description: One target. Prefer `targetRefs`.
                nullable: true
                properties:
                  group:
                    description: The target's API group.
                    enum:
                    - gateway.networking.k8s.io
                    type: string
                  kind:
                    description: The target's kind.
                    enum:
                    - Gateway
                    - ListenerSet
                    - HTTPRoute
                    - GRPCRoute
                    - TLSRoute
                    - TCPRoute
                    - UDPRoute
                    type: string
                  name:
                    description: The target's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  sectionName:
                    description: A listener of a Gateway or ListenerSet, or a named rule of a route.
                    maxLength: 253
                    minLength: 1
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - group
                - kind
                - name
                type: object
              targetRefs:
                description: >-
                  The Gateways, ListenerSets, listeners, routes or rules that the policy applies
                  to, in its own namespace.
                items:
                  properties:
                    group:
                      description: The target's API group.
                      enum:
                      - gateway.networking.k8s.io
                      type: string
                    kind:
                      description: The target's kind.
                      enum:
                      - Gateway
                      - ListenerSet
                      - HTTPRoute
                      - GRPCRoute
                      - TLSRoute
                      - TCPRoute
                      - UDPRoute
                      type: string
                    name:
                      description: The target's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                    sectionName:
                      description: A listener of a Gateway or ListenerSet, or a named rule of a route.
                      maxLength: 253
                      minLength: 1
                      nullable: true
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - group
                  - kind
                  - name
                  type: object
                type: array
              targetSelectors:
                description: >-
                  Chooses Gateways, ListenerSets or routes in the policy's own namespace by their
                  labels.
                items:
                  description: Selects the objects whose labels meet every condition.
                  properties:
                    group:
                      default: gateway.networking.k8s.io
                      description: The targets' API group.
                      enum:
                      - gateway.networking.k8s.io
                      type: string
                    kind:
                      description: The targets' kind.
                      enum:
                      - Gateway
                      - ListenerSet
                      - HTTPRoute
                      - GRPCRoute
                      - TLSRoute
                      - TCPRoute
                      - UDPRoute
                      type: string
                    matchExpressions:
                      description: Further conditions on labels.
                      items:
                        description: A condition on one label.
                        properties:
                          key:
                            description: The label's key.
                            type: string
                          operator:
                            description: How the label must relate to `values`.
                            enum:
                            - In
                            - NotIn
                            - Exists
                            - DoesNotExist
                            type: string
                          values:
                            description: The values for `In` and `NotIn`.
                            items:
                              type: string
                            type: array
                        required:
                        - key
                        - operator
                        type: object
                      type: array
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: Labels that must have exactly these values.
                      type: object
                  required:
                  - kind
                  type: object
                type: array
              wasm:
                description: Proxy-Wasm modules, which a request passes in order after the processors.
                items:
                  properties:
                    code:
                      description: Where the module is.
                      properties:
                        http:
                          description: For type `HTTP`.
                          nullable: true
                          properties:
                            sha256:
                              description: The file's SHA-256 checksum.
                              pattern: ^[a-f0-9]{64}$
                              type: string
                            tls:
                              description: Without it, the well-known certificate authorities are trusted.
                              nullable: true
                              properties:
                                caCertificateRef:
                                  description: The only authorities to trust, under the key `ca.crt`.
                                  properties:
                                    group:
                                      default: ""
                                      description: Empty for both kinds.
                                      maxLength: 253
                                      type: string
                                    kind:
                                      description: "`Secret`, the default, or `ConfigMap`."
                                      maxLength: 63
                                      minLength: 1
                                      nullable: true
                                      type: string
                                    name:
                                      description: The object's name.
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                    namespace:
                                      description: The default is the policy's.
                                      maxLength: 63
                                      minLength: 1
                                      nullable: true
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - caCertificateRef
                              type: object
                            url:
                              description: >-
                                An `http` or `https` URL of the `.wasm` file. Portico downloads it, and follows
                                redirects.
                              maxLength: 4096
                              minLength: 1
                              type: string
                          required:
                          - sha256
                          - url
                          type: object
                        pullPolicy:
                          description: Has no effect, since the checksum fixes the content.
                          enum:
                          - IfNotPresent
                          - Always
                          type: string
                        type:
                          description: Portico supports only `HTTP`.
                          enum:
                          - HTTP
                          - Image
                          type: string
                      required:
                      - type
                      type: object
                    config:
                      description: Any value, which the module gets as JSON text.
                      x-kubernetes-preserve-unknown-fields: true
                    env:
                      description: The module's environment. Without it, that is empty.
                      nullable: true
                      properties:
                        hostKeys:
                          description: >-
                            The proxy's variables that the module sees. Each must be in the Gateway's
                            `allowedEnvVars`.
                          items:
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                      type: object
                    failOpen:
                      default: false
                      description: |-
                        Lets requests go on without the module when it cannot be had, does not load or traps, or when this entry is
                        invalid.
                      type: boolean
                    name:
                      description: What Envoy's logs call it. The default names the policy.
                      maxLength: 253
                      minLength: 1
                      nullable: true
                      pattern: ^[-._/a-zA-Z0-9]+$
                      type: string
                    rootID:
                      description: The root context to run, in a module that registers several.
                      maxLength: 253
                      nullable: true
                      type: string
                  required:
                  - code
                  type: object
                maxItems: 16
                type: array
            type: object
            x-kubernetes-validations:
            - message: the policy has no target; name a Gateway or a route under `targetRefs`
              rule: >-
                has(self.targetRef) || has(self.targetRefs) || (has(self.targetSelectors) &&
                size(self.targetSelectors) > 0)
            - fieldPath: .targetRef
              message: "`targetRef` and `targetRefs` are both set; list every target under `targetRefs`"
              rule: "!has(self.targetRef) || !has(self.targetRefs) || (has(self.targetSelectors) && size(self.targetSelectors) > 0)"
          status:
            description: What controllers made of the policy.
            nullable: true
            properties:
              ancestors:
                description: One entry for each Gateway whose traffic the policy applies to.
                items:
                  properties:
                    ancestorRef:
                      description: The Gateway.
                      properties:
                        group:
                          default: gateway.networking.k8s.io
                          type: string
                        kind:
                          default: Gateway
                          type: string
                        name:
                          type: string
                        namespace:
                          nullable: true
                          type: string
                        port:
                          format: uint16
                          maximum: 65535.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        sectionName:
                          nullable: true
                          type: string
                      required:
                      - name
                      type: object
                    conditions:
                      description: "`Accepted` says whether the policy is in force there."
                      items:
                        description: >-
                          Condition contains details for one aspect of the current state of this API
                          Resource.
                        properties:
                          lastTransitionTime:
                            description: >-
                              lastTransitionTime is the last time the condition transitioned from one status
                              to another. This should be when the underlying condition changed.  If that is not
                              known, then using the time when the API field changed is acceptable.
                            format: date-time
                            type: string
                          message:
                            description: >-
                              message is a human readable message indicating details about the transition.
                              This may be an empty string.
                            type: string
                          observedGeneration:
                            description: >-
                              observedGeneration represents the .metadata.generation that the condition was
                              set based upon. For instance, if .metadata.generation is currently 12, but the
                              .status.conditions[x].observedGeneration is 9, the condition is out of date with
                              respect to the current state of the instance.
                            format: int64
                            type: integer
                          reason:
                            description: >-
                              reason contains a programmatic identifier indicating the reason for the
                              condition's last transition. Producers of specific condition types may define expected
                              values and meanings for this field, and whether the values are considered a
                              guaranteed API. The value should be a CamelCase string. This field may not be empty.
                            type: string
                          status:
                            description: status of the condition, one of True, False, Unknown.
                            type: string
                          type:
                            description: type of condition in CamelCase or in foo.example.com/CamelCase.
                            type: string
                        required:
                        - lastTransitionTime
                        - message
                        - reason
                        - status
                        - type
                        type: object
                      maxItems: 8
                      type: array
                      x-kubernetes-list-map-keys:
                      - type
                      x-kubernetes-list-type: map
                    controllerName:
                      description: The controller that wrote this entry.
                      type: string
                  required:
                  - ancestorRef
                  - conditions
                  - controllerName
                  type: object
                maxItems: 16
                type: array
            required:
            - ancestors
            type: object
        required:
        - spec
        title: EnvoyExtensionPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: envoyproxies.gateway.portico.dev
spec:
  group: gateway.portico.dev
  names:
    categories:
    - portico
    kind: EnvoyProxy
    plural: envoyproxies
    singular: envoyproxy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.lua.validationType
      name: Lua
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Settings for the proxies of a GatewayClass or a Gateway.
        properties:
          spec:
            description: >-
              Settings for the proxies of a GatewayClass or a Gateway, which names them in
              its `parametersRef`.
            properties:
              allowedOverrides:
                description: |-
                  What a Gateway's own EnvoyProxy may set of that which otherwise comes only from the class. It counts only
                  in the EnvoyProxy of a GatewayClass.
                items:
                  description: A group of fields that are the cluster owner's to decide.
                  enum:
                  - Image
                  - Lua
                  - Patches
                  - PodSpec
                  - DaemonSet
                  - HostPorts
                  type: string
                maxItems: 16
                type: array
              concurrency:
                description: >-
                  Envoy's worker threads. The default is the CPU limit rounded up, or 2 if there
                  is none.
                format: uint16
                maximum: 1024.0
                minimum: 1.0
                nullable: true
                type: integer
              ipFamily:
                description: >-
                  The IP families that the proxies listen on and that their Service has. Without
                  it, proxies listen on IPv4.
                enum:
                - IPv4
                - IPv6
                - DualStack
                type: string
              lua:
                description: How Lua scripts are handled.
                nullable: true
                properties:
                  allowedNamespaces:
                    description: Whose policies may hold scripts. Without it, every namespace's may.
                    nullable: true
                    properties:
                      from:
                        description: "`Same` is the Gateway's namespace."
                        enum:
                        - All
                        - Same
                        - Selector
                        - None
                        type: string
                      selector:
                        description: Over namespaces' labels. Each has its name in `kubernetes.io/metadata.name`.
                        nullable: true
                        properties:
                          matchExpressions:
                            description: Further conditions on labels.
                            items:
                              description: A condition on one label.
                              properties:
                                key:
                                  description: The label's key.
                                  type: string
                                operator:
                                  description: How the label must relate to `values`.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values for `In` and `NotIn`.
                                  items:
                                    type: string
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: Labels that must have exactly these values.
                            type: object
                        type: object
                    required:
                    - from
                    type: object
                    x-kubernetes-validations:
                    - message: "`selector` goes with `from: Selector`, and only with that; give both or neither"
                      rule: (self.from == 'Selector') == has(self.selector)
                  strictValidation:
                    description: What `Strict` grants and checks.
                    nullable: true
                    properties:
                      allowedEnvVars:
                        description: The proxy's environment variables that `os.getenv` may read.
                        items:
                          maxLength: 256
                          minLength: 1
                          type: string
                        maxItems: 64
                        nullable: true
                        type: array
                      allowedPaths:
                        description: >-
                          Files and folders that scripts may open, and that `require` searches. Mount
                          them in the controller too.
                        items:
                          maxLength: 4096
                          minLength: 1
                          type: string
                        maxItems: 64
                        nullable: true
                        type: array
                      edition:
                        description: >-
                          The checks that refuse a script. Those of later editions only warn. The default
                          is 1 in every release.
                        format: uint16
                        maximum: 1000.0
                        minimum: 1.0
                        nullable: true
                        type: integer
                    type: object
                  validationType:
                    description: |-
                      How scripts are checked before they reach a proxy. `Strict`, the default, runs them in a sandbox, refuses
                      all that reaches outside the script, and confines them in the proxy. `InsecureSyntax` only compiles them.
                      `Disabled` checks nothing.
                    enum:
                    - Strict
                    - InsecureSyntax
                    - Disabled
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .strictValidation
                  message: "`strictValidation` counts only under Strict; remove it, or set `validationType: Strict`"
                  rule: "!has(self.strictValidation) || !has(self.validationType) || self.validationType == 'Strict'"
              luaValidation:
                description: The older name of `lua.validationType`.
                enum:
                - Strict
                - InsecureSyntax
                - Disabled
                type: string
              provider:
                description: The Kubernetes objects that run the proxies.
                nullable: true
                properties:
                  kubernetes:
                    nullable: true
                    properties:
                      envoyDaemonSet:
                        description: Runs a proxy on each node.
                        nullable: true
                        properties:
                          container:
                            description: Envoy's container, which is named `envoy`.
                            nullable: true
                            properties:
                              env:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                              image:
                                description: An image whose entry point runs Envoy. It needs no shell.
                                nullable: true
                                type: string
                              resources:
                                nullable: true
                                properties:
                                  limits:
                                    additionalProperties:
                                      x-kubernetes-int-or-string: true
                                    nullable: true
                                    type: object
                                  requests:
                                    additionalProperties:
                                      x-kubernetes-int-or-string: true
                                    nullable: true
                                    type: object
                                type: object
                              securityContext:
                                description: Merged over Portico's.
                                nullable: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              volumeMounts:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                            type: object
                          patch:
                            description: Changes the object that Portico has made, before it is applied.
                            nullable: true
                            properties:
                              type:
                                description: "`StrategicMerge`, the default, merges lists such as `containers` by key. `JSONMerge` replaces lists."
                                enum:
                                - StrategicMerge
                                - JSONMerge
                                type: string
                              value:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - value
                            type: object
                          pod:
                            description: Each field is as in a Kubernetes Pod.
                            nullable: true
                            properties:
                              affinity:
                                nullable: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              annotations:
                                additionalProperties:
                                  type: string
                                nullable: true
                                type: object
                              imagePullSecrets:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                              labels:
                                additionalProperties:
                                  type: string
                                nullable: true
                                type: object
                              nodeSelector:
                                additionalProperties:
                                  type: string
                                nullable: true
                                type: object
                              priorityClassName:
                                nullable: true
                                type: string
                              securityContext:
                                description: Merged over Portico's.
                                nullable: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              tolerations:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                              topologySpreadConstraints:
                                description: One without a `labelSelector` spreads the Gateway's own pods.
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                              volumes:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                            type: object
                          replicas:
                            description: Of a Deployment. Without it there is one pod at first, and anyone may scale it.
                            format: uint16
                            maximum: 65535.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                          strategy:
                            description: A Deployment's `strategy` or a DaemonSet's `updateStrategy`.
                            nullable: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                      envoyDeployment:
                        description: Runs the proxies as a Deployment, which is the default.
                        nullable: true
                        properties:
                          container:
                            description: Envoy's container, which is named `envoy`.
                            nullable: true
                            properties:
                              env:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                              image:
                                description: An image whose entry point runs Envoy. It needs no shell.
                                nullable: true
                                type: string
                              resources:
                                nullable: true
                                properties:
                                  limits:
                                    additionalProperties:
                                      x-kubernetes-int-or-string: true
                                    nullable: true
                                    type: object
                                  requests:
                                    additionalProperties:
                                      x-kubernetes-int-or-string: true
                                    nullable: true
                                    type: object
                                type: object
                              securityContext:
                                description: Merged over Portico's.
                                nullable: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              volumeMounts:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                            type: object
                          patch:
                            description: Changes the object that Portico has made, before it is applied.
                            nullable: true
                            properties:
                              type:
                                description: "`StrategicMerge`, the default, merges lists such as `containers` by key. `JSONMerge` replaces lists."
                                enum:
                                - StrategicMerge
                                - JSONMerge
                                type: string
                              value:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - value
                            type: object
                          pod:
                            description: Each field is as in a Kubernetes Pod.
                            nullable: true
                            properties:
                              affinity:
                                nullable: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              annotations:
                                additionalProperties:
                                  type: string
                                nullable: true
                                type: object
                              imagePullSecrets:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                              labels:
                                additionalProperties:
                                  type: string
                                nullable: true
                                type: object
                              nodeSelector:
                                additionalProperties:
                                  type: string
                                nullable: true
                                type: object
                              priorityClassName:
                                nullable: true
                                type: string
                              securityContext:
                                description: Merged over Portico's.
                                nullable: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              tolerations:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                              topologySpreadConstraints:
                                description: One without a `labelSelector` spreads the Gateway's own pods.
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                              volumes:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                type: array
                            type: object
                          replicas:
                            description: Of a Deployment. Without it there is one pod at first, and anyone may scale it.
                            format: uint16
                            maximum: 65535.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                          strategy:
                            description: A Deployment's `strategy` or a DaemonSet's `updateStrategy`.
                            nullable: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                      envoyHpa:
                        description: Scales the Deployment, whose `replicas` then has no effect.
                        nullable: true
                        properties:
                          behavior:
                            description: As in a HorizontalPodAutoscaler.
                            nullable: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          maxReplicas:
                            format: uint16
                            maximum: 65535.0
                            minimum: 1.0
                            type: integer
                          metrics:
                            description: As in a HorizontalPodAutoscaler. The default is 80% of the CPU request.
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            type: array
                          minReplicas:
                            format: uint16
                            maximum: 65535.0
                            minimum: 1.0
                            nullable: true
                            type: integer
                          patch:
                            description: Changes the object that Portico has made, before it is applied.
                            nullable: true
                            properties:
                              type:
                                description: "`StrategicMerge`, the default, merges lists such as `containers` by key. `JSONMerge` replaces lists."
                                enum:
                                - StrategicMerge
                                - JSONMerge
                                type: string
                              value:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - value
                            type: object
                        required:
                        - maxReplicas
                        type: object
                        x-kubernetes-validations:
                        - message: "`maxReplicas` is less than `minReplicas`; raise it"
                          rule: "!has(self.minReplicas) || self.maxReplicas >= self.minReplicas"
                      envoyPDB:
                        description: Limits how many proxies may be evicted at once.
                        nullable: true
                        properties:
                          maxUnavailable:
                            nullable: true
                            x-kubernetes-int-or-string: true
                          minAvailable:
                            nullable: true
                            x-kubernetes-int-or-string: true
                          patch:
                            description: Changes the object that Portico has made, before it is applied.
                            nullable: true
                            properties:
                              type:
                                description: "`StrategicMerge`, the default, merges lists such as `containers` by key. `JSONMerge` replaces lists."
                                enum:
                                - StrategicMerge
                                - JSONMerge
                                type: string
                              value:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - value
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: a budget takes either `minAvailable` or `maxUnavailable`; set one of them
                          rule: has(self.minAvailable) != has(self.maxUnavailable)
                      envoyService:
                        description: The proxies' Service. Fields with no description are as in a Kubernetes Service.
                        nullable: true
                        properties:
                          allocateLoadBalancerNodePorts:
                            nullable: true
                            type: boolean
                          annotations:
                            additionalProperties:
                              type: string
                            nullable: true
                            type: object
                          externalTrafficPolicy:
                            description: The default is `Local`, which keeps clients' addresses.
                            enum:
                            - Local
                            - Cluster
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            nullable: true
                            type: object
                          loadBalancerClass:
                            nullable: true
                            type: string
                          loadBalancerIP:
                            nullable: true
                            type: string
                          loadBalancerSourceRanges:
                            items:
                              type: string
                            nullable: true
                            type: array
                          name:
                            description: |-
                              An existing Service of this name is used only if its annotation `gateway.portico.dev/lend-to` names the
                              Gateway, and is never deleted.
                            maxLength: 63
                            nullable: true
                            pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          patch:
                            description: Changes the object that Portico has made, before it is applied.
                            nullable: true
                            properties:
                              type:
                                description: "`StrategicMerge`, the default, merges lists such as `containers` by key. `JSONMerge` replaces lists."
                                enum:
                                - StrategicMerge
                                - JSONMerge
                                type: string
                              value:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            required:
                            - value
                            type: object
                          type:
                            description: The default is `LoadBalancer`, or `ClusterIP` with `useHostPorts`.
                            enum:
                            - LoadBalancer
                            - NodePort
                            - ClusterIP
                            type: string
                        type: object
                      healthHostPort:
                        description: With `useHostPorts`, the node's port for a balancer's health checks.
                        format: uint16
                        maximum: 65535.0
                        minimum: 1.0
                        nullable: true
                        type: integer
                      useHostPorts:
                        description: >-
                          Opens each listener's port on the pod's node. Adding a listener then replaces
                          the pods.
                        nullable: true
                        type: boolean
                    type: object
                    x-kubernetes-validations:
                    - message: "`envoyDaemonSet` and `envoyDeployment` are both set; keep one"
                      rule: "!has(self.envoyDaemonSet) || !has(self.envoyDeployment)"
                    - message: a DaemonSet cannot be scaled; remove `envoyHpa`
                      rule: "!has(self.envoyDaemonSet) || !has(self.envoyHpa)"
                    - message: a DaemonSet has one pod on each node; remove `replicas`
                      rule: "!has(self.envoyDaemonSet) || !has(self.envoyDaemonSet.replicas)"
                  type:
                    description: Always `Kubernetes`.
                    enum:
                    - Kubernetes
                    type: string
                type: object
              routeShards:
                description: |-
                  Into how many route tables each port's hosts are split. With thousands of hosts, more make a route's change
                  quicker to apply, and cost CPU time on each request. The default is 1. Changing it drains connections.
                enum:
                - 1
                - 2
                - 4
                - 8
                - 16
                - 32
                - 64
                format: uint8
                maximum: 255.0
                minimum: 0.0
                type: integer
              shutdown:
                description: How a proxy stops.
                nullable: true
                properties:
                  drainTimeout:
                    description: |-
                      How long after it began to stop a proxy may wait for requests to finish. The default is 50s more than
                      `minDrainDuration`.
                    nullable: true
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                  minDrainDuration:
                    description: |-
                      How long a stopping proxy fails its health port and still takes connections, for balancers to notice. The
                      default is 10s.
                    nullable: true
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                type: object
              wasm:
                description: How Wasm modules are handled.
                nullable: true
                properties:
                  allowedNamespaces:
                    description: Whose policies may hold Wasm modules. Without it, every namespace's may.
                    nullable: true
                    properties:
                      from:
                        description: "`Same` is the Gateway's namespace."
                        enum:
                        - All
                        - Same
                        - Selector
                        - None
                        type: string
                      selector:
                        description: Over namespaces' labels. Each has its name in `kubernetes.io/metadata.name`.
                        nullable: true
                        properties:
                          matchExpressions:
                            description: Further conditions on labels.
                            items:
                              description: A condition on one label.
                              properties:
                                key:
                                  description: The label's key.
                                  type: string
                                operator:
                                  description: How the label must relate to `values`.
                                  enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                  type: string
                                values:
                                  description: The values for `In` and `NotIn`.
                                  items:
                                    type: string
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: Labels that must have exactly these values.
                            type: object
                        type: object
                    required:
                    - from
                    type: object
                    x-kubernetes-validations:
                    - message: "`selector` goes with `from: Selector`, and only with that; give both or neither"
                      rule: (self.from == 'Selector') == has(self.selector)
                type: object
            type: object
            x-kubernetes-validations:
            - fieldPath: .luaValidation
              message: "`lua` and `luaValidation` are both set; keep only `lua.validationType`"
              rule: "!has(self.lua) || !has(self.luaValidation)"
        required:
        - spec
        title: EnvoyProxy
        type: object
    served: true
    storage: true
