apiVersion: v2
name: tideway
description: Tideway's operator, its standalone mode, or the agent of a pull-mode member
type: application
# `make dist` puts the release's version in both.
version: 0.0.0-dev
appVersion: v0.0.0-dev
kubeVersion: ">=1.30.0-0"
home: https://github.com/tideway-io/tideway
sources: [https://github.com/tideway-io/tideway]
keywords: [multi-cluster, federation, autoscaling, karmada]
annotations:
  artifacthub.io/license: Apache-2.0
