// Command clustercrd makes the two changes to the Cluster CRD for which controller-gen has no marker.
//
// A condition needs only a type and a status. Karmada's API server does not validate a Cluster's conditions, and outside
// health checkers rely on that.
//
// The version of clusterv1alpha1.DirectGroupVersion is served too, as a copy of the stored one.
package main

import (
	"errors"
	"log"
	"maps"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

//go:generate go run . ../../artifacts/crds/cluster.karmada.io_clusters.yaml

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: clustercrd FILE")
	}
	if err := rewrite(os.Args[1]); err != nil {
		log.Fatalf("%s: %v", os.Args[1], err)
	}
}

func rewrite(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var crd map[string]any
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	versions, _, err := unstructured.NestedSlice(crd, "spec", "versions")
	if err != nil {
		return err
	}
	if len(versions) == 0 {
		return errors.New("it has no spec.versions")
	}
	stored, _ := versions[0].(map[string]any)
	if err := relaxConditions(stored); err != nil {
		return err
	}
	direct := maps.Clone(stored)
	direct["name"], direct["storage"] = clusterv1alpha1.DirectGroupVersion.Version, false
	if err := unstructured.SetNestedSlice(crd, []any{stored, direct}, "spec", "versions"); err != nil {
		return err
	}
	if text, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return os.WriteFile(file, append([]byte("---\n"), text...), 0o644)
}

func relaxConditions(version map[string]any) error {
	items, _, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema", "properties", "status", "properties", "conditions", "items")
	condition, found := items.(map[string]any)
	if !found {
		return errors.New("it has no status.conditions")
	}
	condition["required"] = []any{"status", "type"}
	unstructured.RemoveNestedField(condition, "properties", "type", "pattern")
	unstructured.RemoveNestedField(condition, "properties", "message", "maxLength")
	reason := map[string]any{"type": "string", "description": "reason says why the condition last changed. It may be empty."}
	return unstructured.SetNestedMap(condition, reason, "properties", "reason")
}
