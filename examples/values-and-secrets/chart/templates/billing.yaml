apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values.json: {{ toJson .Values | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      containers:
        - name: billing
          image: registry.example.com/billing:{{ .Values.image.tag }}
          envFrom:
            - configMapRef: {name: {{ .Release.Name }}}
            - secretRef: {name: {{ .Values.existingSecret }}}
