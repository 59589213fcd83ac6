# Doubles the Deployment during opening hours.
apiVersion: autoscaling.karmada.io/v1alpha1
kind: CronFederatedHPA
metadata:
  name: web
  namespace: default
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  rules:
  - {name: open, schedule: "45 7 * * mon-sat", timeZone: Europe/Oslo, targetReplicas: 12}
  - {name: close, schedule: "15 21 * * *", timeZone: Europe/Oslo, targetReplicas: 6}
