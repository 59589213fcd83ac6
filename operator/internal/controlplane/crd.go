package controlplane

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	operatorv1alpha1 "github.com/tideway-io/tideway/apis/operator/v1alpha1"
	"github.com/tideway-io/tideway/pkg/version"
)

//go:generate $CONTROLLER_GEN crd paths=../../../apis/operator/... output:crd:dir=.

//go:embed operator.tideway.io_controlplanes.yaml
var crdText []byte

const releaseAnnotation = "tideway.io/version"

// CRD defines the ControlPlane kind.
func CRD() (*unstructured.Unstructured, error) {
	crd := &unstructured.Unstructured{}
	err := yaml.Unmarshal(crdText, &crd.Object)
	crd.SetAnnotations(map[string]string{releaseAnnotation: version.String()})
	return crd, err
}

// InstallCRD installs or upgrades the kind, and returns once it is served. It leaves a later release's definition,
// whose new fields would otherwise be dropped from the objects.
func InstallCRD(ctx context.Context, c client.Client) error {
	crd, err := CRD()
	if err != nil {
		return err
	}
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(crd.GroupVersionKind())
	if err = client.IgnoreNotFound(c.Get(ctx, client.ObjectKeyFromObject(crd), live)); err == nil && !IsLaterRelease(live.Annotations[releaseAnnotation]) {
		err = c.Apply(ctx, client.ApplyConfigurationFromUnstructured(crd), client.ForceOwnership)
	}
	if err != nil {
		return fmt.Errorf("installing the ControlPlane kind: %w", err)
	}
	var last error
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		last = c.List(ctx, &operatorv1alpha1.ControlPlaneList{}, client.Limit(1))
		return last == nil, nil
	}); err != nil {
		return fmt.Errorf("waiting for the host cluster to serve ControlPlanes: %w", errors.Join(err, last))
	}
	return nil
}

// IsLaterRelease says whether a version of Tideway comes after this program's.
func IsLaterRelease(release string) bool {
	theirs, err1 := utilversion.ParseSemantic(release)
	ours, err2 := utilversion.ParseSemantic(version.String())
	return err1 == nil && err2 == nil && theirs.GreaterThan(ours)
}
