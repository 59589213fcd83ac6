{{- with include "tideway.webhookPort" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "tideway.name" $ }}-webhook
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "tideway.labels" $ | nindent 4 }}
spec:
  selector: {{- include "tideway.selector" $ | nindent 4 }}
  ports:
  - {name: webhook, port: {{ . }}, targetPort: webhook}
---
# Tideway fills in this Secret and the registration. They are made here so that it needs no right to create either kind.
apiVersion: v1
kind: Secret
metadata:
  name: tideway-webhook
  namespace: tideway-system
  labels: {{- include "tideway.labels" $ | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: cron-rules.tideway.io
  labels: {{- include "tideway.labels" $ | nindent 4 }}
{{- end }}
