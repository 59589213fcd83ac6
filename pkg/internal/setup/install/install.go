// Package install prepares an API server for Tideway: it installs or upgrades the CRDs, admission
// policies and roles, creates the reserved namespaces, and settles a hub's identity. Where all is up to date
// it writes nothing.
package install

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/artifacts"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

const (
	// Namespace holds Tideway's own objects on the hub. It is never propagated.
	Namespace = "tideway-system"
	// ClusterNamespace is where joining puts the members' credentials.
	ClusterNamespace = "karmada-cluster"

	// WarningPolicy is the name of an admission policy that only gives a warning, and of its binding. Tideway runs without them.
	WarningPolicy = "one-off-windows.tideway.io"

	clusterCRD         = "clusters.cluster.karmada.io"
	manifestAnnotation = "tideway.io/manifest-hash"
)

// Hub installs everything and returns once the kinds are served. It refuses an ordinary cluster, and a Karmada. The
// client must not be cached.
func Hub(ctx context.Context, c client.Client) error {
	crds := []string{"crds/*.yaml"}
	if err := refuseKarmada(ctx, c, crds); err != nil {
		return err
	}
	if err := ensureNamespace(ctx, c, Namespace); err != nil {
		return err
	}
	if err := refuseOrdinaryCluster(ctx, c); err != nil {
		return err
	}
	if err := ensureNamespace(ctx, c, ClusterNamespace); err != nil {
		return err
	}
	if err := install(ctx, c, crds, []string{"admission/*.yaml"}); err != nil {
		return err
	}
	return installRoles(ctx, c, "rbac/*.yaml")
}

// Standalone is like Hub, with only the kinds that scale workloads.
func Standalone(ctx context.Context, c client.Client) error {
	crds := []string{"crds/*hpas.yaml", "crds/scaling.*"}
	if err := refuseKarmada(ctx, c, crds); err != nil {
		return err
	}
	if err := ensureNamespace(ctx, c, Namespace); err != nil {
		return err
	}
	policies := []string{"admission/federatedhpas.yaml", "admission/no-downscale.yaml", "admission/scaling*.yaml", "admission/watchdogs.yaml"}
	if err := install(ctx, c, crds, policies); err != nil {
		return err
	}
	return installRoles(ctx, c, "rbac/scaling.yaml")
}

func install(ctx context.Context, c client.Client, crdFiles, policyFiles []string) error {
	crds, err := load(crdFiles)
	if err != nil {
		return err
	}
	policies, err := load(policyFiles)
	if err != nil {
		return err
	}
	objects := slices.Concat(crds, policies)
	// Scripts take the Cluster kind as the sign that a hub is usable, so it comes last.
	if i := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool { return object.GetName() == clusterCRD }); i >= 0 {
		objects = slices.Concat(objects[:i], objects[i+1:], objects[i:i+1])
	}
	for _, object := range objects {
		err := apply(ctx, c, object)
		if apierrors.IsForbidden(err) && object.GetName() == WarningPolicy {
			klog.FromContext(ctx).Error(err, "Going on without an admission policy that only gives a warning", "name", WarningPolicy)
		} else if err != nil {
			return fmt.Errorf("installing %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	for _, crd := range crds {
		if err := waitUntilServed(ctx, c.RESTMapper(), crd); err != nil {
			return err
		}
	}
	return nil
}

func ensureNamespace(ctx context.Context, c client.Client, name string) error {
	err := c.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{})
	if apierrors.IsNotFound(err) {
		err = client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	if err != nil {
		return fmt.Errorf("creating namespace %s: %w", name, err)
	}
	return nil
}

// load reads the embedded manifests, and stamps each with a hash of its text.
func load(patterns []string) ([]*unstructured.Unstructured, error) {
	var paths []string
	for _, pattern := range patterns {
		found, err := fs.Glob(artifacts.API, pattern)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	var objects []*unstructured.Unstructured
	for _, path := range paths {
		text, err := artifacts.API.ReadFile(path)
		if err != nil {
			return nil, err
		}
		documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
		for {
			document, err := documents.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			object := &unstructured.Unstructured{}
			if err == nil {
				err = yaml.Unmarshal(document, &object.Object)
			}
			if err != nil {
				return nil, fmt.Errorf("reading %s: %w", path, err)
			}
			if len(object.Object) == 0 {
				continue
			}
			sum := sha256.Sum256(document)
			if err := unstructured.SetNestedField(object.Object, hex.EncodeToString(sum[:16]), "metadata", "annotations", manifestAnnotation); err != nil {
				return nil, fmt.Errorf("reading %s: %w", path, err)
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func apply(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	if err := c.Get(ctx, client.ObjectKeyFromObject(object), live); client.IgnoreNotFound(err) != nil {
		return err
	}
	if live.Annotations[manifestAnnotation] == object.GetAnnotations()[manifestAnnotation] {
		return nil
	}
	klog.FromContext(ctx).Info("Installing", "kind", object.GetKind(), "name", object.GetName())
	return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(model.FieldManager), client.ForceOwnership)
}

func waitUntilServed(ctx context.Context, mapper meta.RESTMapper, crd *unstructured.Unstructured) error {
	var kind schema.GroupKind
	kind.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
	kind.Kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
	versions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	version, _, _ := unstructured.NestedString(versions.([]any)[0].(map[string]any), "name")
	version = scheme.Direct(kind.WithVersion(version)).Version
	var last error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, last = mapper.RESTMapping(kind, version)
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the API server to serve %s: %w", crd.GetName(), errors.Join(err, last))
	}
	return nil
}
