package e2e

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"
)

// looseCRD defines a kind that takes any fields.
func looseCRD(group, version, kind, plural, scope string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[4]s.%[1]s}, spec: {
		group: %[1]s, scope: %[5]s, names: {kind: %[3]s, plural: %[4]s},
		versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		group, version, kind, plural, scope)
}

// stoppedKarmada writes what a Karmada leaves behind, in its own API server and in the members.
type stoppedKarmada struct {
	scope
	server *cluster
}

func (k stoppedKarmada) install() {
	k.Helper()
	crds := []string{
		looseCRD("work.karmada.io", "v1alpha2", "ResourceBinding", "resourcebindings", "Namespaced"),
		looseCRD("work.karmada.io", "v1alpha2", "ClusterResourceBinding", "clusterresourcebindings", "Cluster"),
	}
	for _, line := range []string{
		"cluster Cluster clusters Cluster", "policy PropagationPolicy propagationpolicies Namespaced", "policy OverridePolicy overridepolicies Namespaced",
		"policy ClusterPropagationPolicy clusterpropagationpolicies Cluster", "policy FederatedResourceQuota federatedresourcequotas Namespaced",
		"autoscaling CronFederatedHPA cronfederatedhpas Namespaced", "apps WorkloadRebalancer workloadrebalancers Cluster",
		"networking MultiClusterService multiclusterservices Namespaced",
	} {
		f := strings.Fields(line)
		crds = append(crds, looseCRD(f[0]+".karmada.io", "v1alpha1", f[1], f[2], f[3]))
	}
	k.apply(k.server, append(crds, `{apiVersion: v1, kind: Namespace, metadata: {name: karmada-system}}`, `{apiVersion: v1, kind: Namespace, metadata: {name: karmada-cluster}}`)...)
	for _, name := range strings.Fields(k.get(k.server, definitions, "{.items[*].metadata.name}")) {
		k.awaitEstablished(k.server, name)
	}
}

// enrol gives a member Karmada's two accounts, in place of any that Tideway had, and returns their tokens in base64. The
// tokens' Secrets are the only parts without a label.
func (k stoppedKarmada) enrol(member *cluster, name string) (token, impersonators string) {
	k.Helper()
	s := k.in(k.T, "karmada-cluster")
	s.remove(member, "secrets/karmada-"+name, "serviceaccounts/karmada-"+name)
	s.apply(member, `{apiVersion: v1, kind: Namespace, metadata: {name: $NS, labels: {karmada.io/system: "true"}}}`)
	account := func(account, role, rules string) string {
		const system, rbac = `labels: {karmada.io/system: "true"}`, "rbac.authorization.k8s.io"
		s.apply(member, fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s, %s}}", account, system),
			fmt.Sprintf("{apiVersion: %s/v1, kind: ClusterRole, metadata: {name: %q, %s}, rules: [%s]}", rbac, role, system, rules),
			fmt.Sprintf(`{apiVersion: %s/v1, kind: ClusterRoleBinding, metadata: {name: %q, %s}, roleRef: {apiGroup: %[1]s, kind: ClusterRole, name: %[2]q},
				subjects: [{kind: ServiceAccount, namespace: $NS, name: %[4]s}]}`, rbac, role, system, account))
		return s.lastingToken(member, account, account)
	}
	return account("karmada-"+name, "karmada-controller-manager:karmada-"+name, `{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}, {nonResourceURLs: ["*"], verbs: [get]}`),
		account("karmada-impersonator", "karmada-impersonator", `{apiGroups: [""], resources: [users], resourceNames: ["system:admin"], verbs: [impersonate]}`)
}

// lastingToken makes a Secret with an account's never-expiring token, and returns that in base64.
func (s scope) lastingToken(c *cluster, secret, account string) string {
	s.Helper()
	s.apply(c, fmt.Sprintf(`{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
		metadata: {name: %s, annotations: {kubernetes.io/service-account.name: %s}}}`, secret, account))
	s.untilTrue("that "+secret+" has a token", func() bool { return s.get(c, "secrets/"+secret, "{.data.token}") != "" })
	return s.get(c, "secrets/"+secret, "{.data.token}")
}

// lease has the controller manager's lease last renewed some time ago.
func (k stoppedKarmada) lease(ago time.Duration) {
	k.Helper()
	k.in(k.T, "karmada-system").apply(k.server, fmt.Sprintf(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: karmada-controller-manager},
		spec: {holderIdentity: manager-1, leaseDurationSeconds: 600, renewTime: %q}}`, time.Now().Add(-ago).UTC().Format(metav1.RFC3339Micro)))
}

// create writes a manifest under a field manager's name, with more labels and annotations.
func (k stoppedKarmada) create(c *cluster, manager, manifest string, more, annotations map[string]string) *unstructured.Unstructured {
	k.Helper()
	objects, object := k.decode(c, manifest)
	object.SetLabels(labels.Merge(object.GetLabels(), more))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), annotations))
	var created *unstructured.Unstructured
	// A namespace may be a moment old.
	k.until("creating "+object.GetKind()+" "+object.GetName()+" in "+c.name, "", func() (_ string, err error) {
		created, err = objects.Create(k.Context(), object, metav1.CreateOptions{FieldManager: manager})
		return "", err
	})
	return created
}

func (k stoppedKarmada) add(manifest string) *unstructured.Unstructured {
	k.Helper()
	return k.create(k.server, "kubectl", manifest, nil, nil)
}

// copyTo writes a template's copy as Karmada's execution controller does: whole, and with its keys.
func (k stoppedKarmada) copyTo(c *cluster, template *unstructured.Unstructured, manifest string) {
	k.Helper()
	k.create(c, "karmada-controller-manager", manifest,
		labels.Merge(template.GetLabels(), map[string]string{"karmada.io/managed": "true", "work.karmada.io/permanent-id": "work-id"}),
		map[string]string{"resourcetemplate.karmada.io/uid": string(template.GetUID()), "work.karmada.io/namespace": "karmada-es-" + c.name})
}

// govern adds a policy that selects one template, the template with its claim, and its binding with some more fields.
func (k stoppedKarmada) govern(manifest, placement, fields, bindingAnnotations string) *unstructured.Unstructured {
	k.Helper()
	var about metav1.PartialObjectMetadata
	if err := yaml.Unmarshal([]byte(k.manifests(manifest)), &about); err != nil {
		k.Fatal(err)
	}
	name := strings.ToLower(about.Name + "-" + about.Kind)
	selector := fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s}", about.APIVersion, about.Kind, about.Name)
	prefix, rule := "propagationpolicy.karmada.io/", policy(name, selector, placement)
	claim := map[string]string{prefix + "namespace": k.namespace, prefix + "name": name}
	if about.Kind == "ClusterRole" || about.Kind == "CustomResourceDefinition" {
		prefix, rule = "cluster"+prefix, clusterPolicy(name, selector, placement)
		claim = map[string]string{prefix + "name": name}
	}
	id := map[string]string{prefix + "permanent-id": "id-of-" + strings.ToLower(about.Kind)}
	k.create(k.server, "kubectl", rule, id, nil)
	template := k.create(k.server, "kubectl", manifest, id, claim)
	k.bind(template, placement+", "+fields, bindingAnnotations)
	return template
}

func (k stoppedKarmada) bind(template *unstructured.Unstructured, fields, annotations string) {
	k.Helper()
	kind := "ResourceBinding"
	if template.GetNamespace() == "" {
		kind = "ClusterResourceBinding"
	}
	k.add(fmt.Sprintf(`{apiVersion: work.karmada.io/v1alpha2, kind: %s, metadata: {name: %s, annotations: {%s}, finalizers: [karmada.io/binding-controller]},
		spec: {resource: {apiVersion: %s, kind: %s, name: %s, uid: %s}, %s}}`, kind, strings.ToLower(template.GetName()+"-"+template.GetKind()), annotations,
		template.GetAPIVersion(), template.GetKind(), template.GetName(), template.GetUID(), fields))
}
