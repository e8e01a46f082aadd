apiVersion: v1
kind: Service
metadata:
  {{- include "portico.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "portico.selector" . | nindent 4 }}
  ports:
    - name: xds
      port: 18000
      targetPort: xds
      appProtocol: tls
    - name: admin
      port: 19000
      targetPort: admin
      appProtocol: http
    {{- if .Values.adminApi.enabled }}
    - name: api
      port: 19443
      targetPort: api
    {{- end }}
