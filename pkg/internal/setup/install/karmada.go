package install

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Installed says whether Tideway installed a CRD.
func Installed(crd metav1.Object) bool { return crd.GetAnnotations()[manifestAnnotation] != "" }

// refuseKarmada fails if installing would replace one of Karmada's CRDs. It writes nothing.
func refuseKarmada(ctx context.Context, c client.Reader, crdFiles []string) error {
	crds, err := load(crdFiles)
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if !strings.HasSuffix(crd.GetName(), ".karmada.io") {
			continue
		}
		// Schemas are large, so one is read only where the metadata does not tell.
		brief, live := &metav1.PartialObjectMetadata{}, &unstructured.Unstructured{}
		brief.SetGroupVersionKind(crd.GroupVersionKind())
		live.SetGroupVersionKind(crd.GroupVersionKind())
		err := c.Get(ctx, client.ObjectKeyFromObject(crd), brief)
		if err == nil && !Installed(brief) {
			err = c.Get(ctx, client.ObjectKeyFromObject(crd), live)
		}
		switch {
		case apierrors.IsNotFound(err) || Installed(brief):
		case err != nil:
			return fmt.Errorf("reading CustomResourceDefinition %s: %w", crd.GetName(), err)
		case description(live) != description(crd): // our own manifests may have been applied by hand
			return fmt.Errorf(`the CustomResourceDefinition %[1]s was installed by a Karmada, so Tideway will not overwrite it.
  To take over from Karmada, give Tideway an API server of its own, and run: tidectl migrate --from-kubeconfig KARMADA
  If no Karmada uses this server any more, allow it with: kubectl annotate crd %[1]s %[2]s=replace`, crd.GetName(), manifestAnnotation)
		}
	}
	return nil
}

// description is what a CRD's first version says of its kind. Ours are in our own words.
func description(crd *unstructured.Unstructured) string {
	value, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	versions, _ := value.([]any)
	if len(versions) == 0 {
		return ""
	}
	first, _ := versions[0].(map[string]any)
	text, _, _ := unstructured.NestedString(first, "schema", "openAPIV3Schema", "description")
	return text
}

// MigrationTarget returns the identity of the hub that a migration goes to. It writes nothing.
func MigrationTarget(ctx context.Context, c client.Reader) (identity string, err error) {
	var stored corev1.ConfigMap
	err = c.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: identityName}, &stored)
	if client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("cannot use the hub; check its kubeconfig and that it is up: %w", err)
	}
	if stored.Data["id"] == "" {
		return "", errors.New("--kubeconfig leads to no hub; check the file, or run tideway hub against it first")
	}
	return stored.Data["id"], nil
}
