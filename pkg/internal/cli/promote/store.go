package promote

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Store creates what the hub lacks, and waits until the member's objects are adopted. It may be run again after a failure.
func (p *Plan) Store(ctx context.Context, patience time.Duration, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if name := p.Object.GetNamespace(); name != "" {
		// It is read first, because a tenant may not create even one that exists.
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if apierrors.IsNotFound(p.Hub.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)) {
			if err := p.Hub.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("creating namespace %s on the hub: %w", name, err)
			}
			fmt.Fprintf(out, "Namespace %s is on the hub.\n", name)
		}
	}
	for _, object := range p.Objects() {
		if err := p.Hub.Create(ctx, object.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating %s on the hub: %w; once that is mended, run this again", title(object), err)
		}
		fmt.Fprintf(out, "%s is on the hub.\n", title(object))
		if object == p.policy {
			if err := await(ctx, p.Hub, object, func(stored *unstructured.Unstructured) bool { return stored.Object["status"] != nil }); err != nil {
				return fmt.Errorf("the hub has not taken up the policy: %w; check that 'tideway hub' runs, and run this again", err)
			}
		}
	}
	if p.policy == nil {
		fmt.Fprintf(out, "A policy with conflictResolution: Overwrite will adopt it in %s.\n", p.Cluster.Name)
		return nil
	}
	for _, template := range p.templates {
		if err := await(ctx, p.Member, template, managed); err != nil {
			command := "tidectl why " + strings.ToLower(template.GetKind()) + "/" + template.GetName()
			if template.GetNamespace() != "" {
				command += " -n " + template.GetNamespace()
			}
			return fmt.Errorf("%s is not adopted in %s yet: %w; the hub keeps trying, and '%s' says what it waits for", title(template), p.Cluster.Name, err, command)
		}
	}
	fmt.Fprintf(out, "The hub now manages %s in %s. Deleting it on the hub deletes it there.\n", title(p.Object), p.Cluster.Name)
	return nil
}

func await(ctx context.Context, cluster client.Client, like *unstructured.Unstructured, done func(*unstructured.Unstructured) bool) error {
	return wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		object, err := current(ctx, cluster, like)
		return object != nil && done(object), err
	})
}
