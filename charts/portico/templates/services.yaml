{{- if or .Values.services.enabled .Values.ingress.enabled }}
{{- $selector := include "portico.servicesSelector" . | fromYaml }}
{{- $labels := merge (dict) $selector (include "portico.labels" . | fromYaml) }}
{{- $metadata := dict "name" (include "portico.servicesName" .) "namespace" .Release.Namespace "labels" $labels }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  replicas: {{ .Values.services.replicas }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict) $labels .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: services
          args:
            - services
            - {{ print "--log-level=" .Values.log.level | quote }}
            - --log-format={{ .Values.log.format }}
          {{- with .Values.services.redis }}
          {{- if .urlSecret }}
          env:
            - name: PORTICO_REDIS
              valueFrom:
                secretKeyRef:
                  name: {{ quote .urlSecret }}
                  key: url
          {{- else if .url }}
          env:
            - name: PORTICO_REDIS
              value: {{ quote .url }}
          {{- end }}
          {{- end }}
          ports:
            - name: grpc
              containerPort: 18001
            - name: admin
              containerPort: 19000
          resources:
            {{- toYaml .Values.services.resources | nindent 12 }}
          {{- include "portico.container" . | nindent 10 }}
      {{- include "portico.pod" (dict "root" . "selector" $selector) | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    {{- toYaml $selector | nindent 4 }}
  ports:
    - name: grpc
      port: 18001
      targetPort: grpc
      appProtocol: kubernetes.io/h2c
    - name: admin
      port: 19000
      targetPort: admin
      appProtocol: http
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.services.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
