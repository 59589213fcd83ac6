package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func placed(placement string) string { return policy("p", deployments, "placement: {"+placement+"}") }

// awaitRefusal offers an object, unchecked by kubectl, until the server refuses it. The webhook lets one pass if it does
// not answer in time.
func (s scope) awaitRefusal(c *cluster, manifest, want string) {
	s.Helper()
	s.until("the refusal", "*"+want+"*", func() (string, error) {
		answer, err := s.try(c, s.manifests(manifest), "create", "--validate=false", "--dry-run=server", "-f", "-")
		if err == nil {
			return answer, errors.New("it was accepted")
		}
		return answer, nil
	})
}

func TestAdmissionNamesTheMistake(t *testing.T) {
	s := parallelScope(t)
	rule := func(fields string) string { return cron("c", targetDeployment("web"), "{name: a, "+fields+"}") }
	autoscaler := func(fields string) string {
		return federatedHPA("f", targetDeployment("web"), "maxReplicas: 5, "+fields)
	}
	metric := func(fields string) string { return autoscaler("metrics: [{" + fields + "}]") }
	overriding := func(overriders string) string { return override("o", "", "{overriders: {"+overriders+"}}") }
	const hpa = "{kind: FederatedHPA, name: web}"
	for want, manifest := range map[string]string{
		"spec.resourceSelectors in body should have at least 1": policy("p", "", duplicated),
		"selects only in its own namespace":                     policy("p", "{apiVersion: v1, kind: Secret, namespace: other}", duplicated),
		"give every resource selector a name":                   policy("p", deployments, "preemption: Always"),
		"needs propagateDeps":                                   policy("p", deployments, "failover: {application: {decisionConditions: {}}}"),
		"dispatchingOnClusters, not both":                       policy("p", deployments, "suspension: {dispatching: true, dispatchingOnClusters: {clusterNames: [a]}}"),

		"clusterAffinities, not both":      placed("clusterAffinity: {}, clusterAffinities: [{affinityName: a}]"),
		"its own affinityName":             placed("clusterAffinities: [{affinityName: a}, {affinityName: a}]"),
		"valid label key":                  placed("clusterAffinities: [{affinityName: a b}]"),
		"need dynamicWeight":               placed("clusterAffinities: [{affinityName: a, clusterNames: [a], overflowAffinities: [{affinityName: b}]}]"),
		`"provider", "region", "zone"`:     placed("clusterAffinity: {fieldSelector: {matchExpressions: [{key: rack, operator: In}]}}"),
		"Equal or Exists":                  placed("clusterTolerations: [{key: a, operator: Gt}]"),
		"at least minGroups":               placed("spreadConstraints: [{minGroups: 3, maxGroups: 2}]"),
		"with spreadByField: cluster":      placed("spreadConstraints: [{spreadByField: region}]"),
		"weight in body should be greater": placed("replicaScheduling: {weightPreference: {staticWeightList: [{targetCluster: {}, weight: 0}]}}"),

		"at least minReplicasPerCluster":     placed("replicaScheduling: {minReplicasPerCluster: 3, maxReplicasPerCluster: 2}"),
		"need replicaSchedulingType Divided": placed("replicaScheduling: {replicaSchedulingType: Duplicated, spillAfterSeconds: 2}"),
		"constrain each field at most once":  placed("spreadConstraints: [{minGroups: 1}, {spreadByField: cluster}]"),
		"spreadByLabel, not both":            placed("spreadConstraints: [{spreadByField: cluster, spreadByLabel: a}]"),
		"different label keys":               placed("workloadAffinity: {affinity: {groupByLabelKey: a}, antiAffinity: {groupByLabelKey: a}}"),
		"needs purgeMode Gracefully":         policy("p", deployments, "propagateDeps: true, failover: {application: {decisionConditions: {}, purgeMode: Never, gracePeriodSeconds: 1}}"),

		"and overriders, not both":            strings.Replace(overriding(""), "overrideRules", "targetCluster: {}, overrideRules", 1),
		"an OverridePolicy selects only":      override("o", "{apiVersion: v1, kind: Secret, namespace: other}", ""),
		"must be valid for a label":           overriding("labelsOverrider: [{operator: add, value: {a: b c}}]"),
		"must be valid for an annotation":     overriding("annotationsOverrider: [{operator: add, value: {a b: c}}]"),
		"predicate.path in body should match": overriding("imageOverrider: [{component: Tag, operator: remove, predicate: {path: spec}}]"),
		"fieldPath in body should match":      overriding("fieldOverrider: [{fieldPath: data, json: [{subPath: /a, operator: remove}]}]"),
		"exactly one of json and yaml":        overriding("fieldOverrider: [{fieldPath: /data/a}]"),
		"add and replace need a value":        overriding("fieldOverrider: [{fieldPath: /data/a, yaml: [{subPath: /a, operator: add}]}]"),
		"remove takes none":                   overriding("fieldOverrider: [{fieldPath: /data/a, json: [{subPath: /a, operator: remove, value: 1}]}]"),
		"retention.luaScript: Invalid value":  customization("c", map[string]string{"retention": "function ("}),
		"must be in spec.overall":             quota("{clusterName: a, hard: {memory: 1}}"),
		"they add up to 600m of cpu":          quota("{clusterName: a, hard: {cpu: 300m}}, {clusterName: b, hard: {cpu: 300m}}"),
		"spec.taints[1]: Duplicate value": `{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterTaintPolicy, metadata: {name: t},
			spec: {taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoSchedule, value: b}]}}`,

		`spec.rules[0].schedule: Invalid value: "61 * * * *": "61" is no minute`: rule(`schedule: "61 * * * *", targetReplicas: 1`),
		`spec.rules[0].timeZone: Invalid value: unknown time zone "Oslo"`:        rule(`schedule: "@daily", timeZone: Oslo, targetReplicas: 1`),

		"needs targetReplicas":        rule(`schedule: "@daily"`),
		"Duplicate value":             rule(`schedule: "@daily", targetReplicas: 1}, {name: a, schedule: "@daily", targetReplicas: 2`),
		"no greater than the maximum": cron("c", hpa, `{name: a, schedule: "@daily", targetMinReplicas: 3, targetMaxReplicas: 2}`),
		"without / or %":              cron("c", "{kind: Deployment, name: ../x}", ""),

		"spec.crons[1].schedule":            cronHPA("c", targetDeployment("web"), `{schedule: "0 8 * * 7"}, {schedule: noon}`),
		"at least minReplicas":              autoscaler("minReplicas: 6"),
		"only the source of that name":      metric("type: Pods, resource: {name: cpu, target: {type: Utilization, averageUtilization: 5}}"),
		"exactly one of averageUtilization": metric("type: Resource, resource: {name: cpu, target: {type: Utilization}}"),
		"Pods metric needs averageValue":    metric("type: Pods, pods: {metric: {name: a}, target: {type: Value, value: 1}}"),
		"needs value or averageValue":       metric("type: External, external: {metric: {name: a}, target: {type: Value}}"),
		"must be above zero":                metric("type: External, external: {metric: {name: a}, target: {type: Value, value: -5m}}"),
		"from 0 to 3600":                    autoscaler("behavior: {scaleUp: {stabilizationWindowSeconds: 3601}}"),
		"Max, Min or Disabled":              autoscaler("behavior: {scaleDown: {selectPolicy: Least}}"),
		"periodSeconds from 1 to 1800":      autoscaler("behavior: {scaleDown: {policies: [{type: Pods, value: 1, periodSeconds: 0}]}}"),
		"tolerance must not be negative":    autoscaler("behavior: {scaleDown: {tolerance: -10m}}"),
	} {
		s.awaitRefusal(hub, manifest, want)
	}

	s.apply(hub, placed("replicaScheduling: {}"), configMap("settings", "a"))
	s.await(hub, "propagationpolicies/p", "{.spec.placement.replicaScheduling.replicaSchedulingType} {.spec.preemption} {.metadata.finalizers[0]}", "Divided Never karmada.io/*")
	refused(t, "cannot change")(s.try(hub, "", "label", "--overwrite", "pp/p", "propagationpolicy.karmada.io/permanent-id=x"))
	refused(t, "cannot change")(s.try(hub, "", "patch", "pp/p", "--type=merge", "-p", `{"spec":{"schedulerName":"x"}}`))

	s.kubectl(hub, "label", settings, "resourcetemplate.karmada.io/deletion-protected=Always")
	refused(t, "This resource is protected")(s.try(hub, "", "delete", settings))
	s.kubectl(hub, "label", settings, "resourcetemplate.karmada.io/deletion-protected-")
}

// Objects this large load the API server enough to hold up other tests.
func TestWhatIsPastALimitIsRefused(t *testing.T) {
	s := exclusiveScope(t)
	for want, manifest := range map[string]string{
		"spec.resourceSelectors: Too many":      policy("p", strings.Repeat(configMaps+",", 4097), duplicated),
		"spec.overrideRules: Too many":          override("o", "", strings.Repeat("{overriders: {}},", 4097)),
		"spec.rules: Too many":                  cron("c", targetDeployment("web"), strings.Repeat(`{name: a, schedule: "@daily"},`, 10001)),
		"spec.crons: Too many":                  cronHPA("c", targetDeployment("web"), strings.Repeat(`{schedule: "@daily"},`, 10001)),
		"spec.targets: Too many":                scalingPlan("p", strings.Repeat(targetDeployment("web")+",", 257), "{name: a}"),
		"spec.windows: Too many":                scalingPlan("p", targetDeployment("web"), strings.Repeat("{name: a},", 65)),
		"spec.dependentResourceInfos: Too many": watchdog("w", "kubeConfigSecretName: probe", slices.Repeat([]string{"{ref: " + targetDeployment("web") + "}"}, 65)...),
		"clusterAffinities: Too many":           placed("clusterAffinities: [" + strings.Repeat("{affinityName: a},", 129) + "]"),
		"clusterTolerations: Too many":          placed("clusterTolerations: [" + strings.Repeat("{key: a},", 257) + "]"),
		"spreadConstraints: Too many":           placed("spreadConstraints: [" + strings.Repeat("{minGroups: 1},", 65) + "]"),
		"staticWeightList: Too many":            placed("replicaScheduling: {weightPreference: {staticWeightList: [" + strings.Repeat("{targetCluster: {}, weight: 1},", 4097) + "]}}"),
		"luaScript: Too long": `{apiVersion: config.karmada.io/v1alpha1, kind: ResourceInterpreterCustomization, metadata: {name: $NS}, spec: {
			target: {apiVersion: a/v1, kind: A}, customizations: {retention: {luaScript: ` + strings.Repeat("x", 256<<10+1) + "}}}}",
	} {
		s.awaitRefusal(hub, manifest, want)
	}
}
