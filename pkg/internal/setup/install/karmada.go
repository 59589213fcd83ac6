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

// migrationAnnotation on Namespace says that the hub leaves alone the templates that a migration has yet to hand over.
const migrationAnnotation = "tideway.io/accepts-migration"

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
		// Schemas are large, so one is read only where the metadata leaves a doubt.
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

func announceMigration(ctx context.Context, c client.Client) error {
	var namespace corev1.Namespace
	err := c.Get(ctx, client.ObjectKey{Name: Namespace}, &namespace)
	if err == nil && namespace.Annotations[migrationAnnotation] == "" {
		patch := client.MergeFrom(namespace.DeepCopy())
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, migrationAnnotation, "true")
		err = c.Patch(ctx, &namespace, patch)
	}
	if err != nil {
		return fmt.Errorf("annotating namespace %s: %w", Namespace, err)
	}
	return nil
}

// RenewsTokens says whether a hub renews its members' tokens, which every version does that can take a migration.
func RenewsTokens(ctx context.Context, c client.Reader) (bool, error) {
	var namespace corev1.Namespace
	err := c.Get(ctx, client.ObjectKey{Name: Namespace}, &namespace)
	return namespace.Annotations[migrationAnnotation] != "", client.IgnoreNotFound(err)
}

// MigrationTarget returns the identity of a hub that can be migrated to. It writes nothing.
func MigrationTarget(ctx context.Context, c client.Reader) (identity string, err error) {
	var stored corev1.ConfigMap
	var namespace corev1.Namespace
	if err = c.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: identityName}, &stored); err == nil {
		err = c.Get(ctx, client.ObjectKey{Name: Namespace}, &namespace)
	}
	switch {
	case apierrors.IsNotFound(err) || err == nil && stored.Data["id"] == "":
		return "", errors.New("--kubeconfig leads to no hub; check the file, or run tideway hub against it first")
	case err != nil:
		return "", fmt.Errorf("cannot use the hub; check its kubeconfig and that it is up: %w", err)
	case namespace.Annotations[migrationAnnotation] == "":
		return "", errors.New("the hub runs a version of Tideway that cannot take a migration; upgrade it first")
	}
	return stored.Data["id"], nil
}
