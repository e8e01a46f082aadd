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
        description: Lua scripts for Gateways and routes.
        properties:
          spec:
            description: >-
              Runs Lua scripts on the requests and responses of Gateways, listeners, routes
              or rules.
            properties:
              lua:
                description: Scripts, in the order in which a request passes them.
                items:
                  properties:
                    filterContext:
                      additionalProperties: true
                      description: Values that the script reads through `handle:filterContext()`.
                      nullable: true
                      type: object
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
                      description: >-
                        A ConfigMap in the policy's namespace, for type `ValueRef`. The script is its
                        key `lua`, or its only key.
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
                    description: A listener of a Gateway, or a named rule of a route.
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
                  The Gateways, listeners, routes or rules that the policy applies to, in its own
                  namespace.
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
                      description: A listener of a Gateway, or a named rule of a route.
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
                description: Chooses Gateways or routes in the policy's own namespace by their labels.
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
              lua:
                description: How Lua scripts are handled.
                nullable: true
                properties:
                  validationType:
                    description: |-
                      How scripts are checked before they reach a proxy. `Strict`, the default, runs them in a sandbox and
                      refuses all that reaches outside the script. `InsecureSyntax` only compiles them. `Disabled` checks
                      nothing.
                    enum:
                    - Strict
                    - InsecureSyntax
                    - Disabled
                    type: string
                type: object
              luaValidation:
                description: The older name of `lua.validationType`.
                enum:
                - Strict
                - InsecureSyntax
                - Disabled
                type: string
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
