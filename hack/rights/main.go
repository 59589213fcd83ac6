// Command rights writes the admission policies that check the rights of whoever writes a policy, or what scales or rolls out a workload.
//
// Their templates are expanded here, and not when a hub starts, because a program that runs text/template keeps every exported
// method that it links. That makes tideway almost half as large again.
package main

import (
	"bytes"
	"log"
	"os"
	"text/template"
)

//go:generate go run . rights.yaml.tmpl ../../artifacts/admission/rights.yaml
//go:generate go run . scaling-rights.yaml.tmpl ../../artifacts/admission/scaling-rights.yaml
//go:generate go run . scaling-clusterplans.yaml.tmpl ../../artifacts/admission/scaling-clusterplans.yaml
//go:generate go run . rollout-rights.yaml.tmpl ../../artifacts/admission/rollout-rights.yaml
//go:generate go run . scaling-pins.yaml.tmpl ../../artifacts/admission/scaling-pins.yaml
//go:generate go run . scaling-freezes.yaml.tmpl ../../artifacts/admission/scaling-freezes.yaml

// source is a kind whose objects name workloads to scale.
type source struct{ APIVersion, Kind, Resource string }

func sources() []source {
	return []source{
		{"autoscaling.karmada.io/v1alpha1", "CronFederatedHPA", "cronfederatedhpas"},
		{"autoscaling.karmada.io/v1alpha1", "FederatedHPA", "federatedhpas"},
		{"extensions.tkestack.io/v1", "CronHPA", "cronhpas"},
		{"scaling.tideway.io/v1alpha1", "ScalingPlan", "scalingplans"},
		{"scaling.tideway.io/v1alpha1", "Watchdog", "watchdogs"},
	}
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: rights TEMPLATE FILE")
	}
	functions := template.FuncMap{"next": func(i int) int { return i + 1 }, "sources": sources}
	policy := template.Must(template.New(os.Args[1]).Funcs(functions).ParseFiles(os.Args[1], "kinds.tmpl"))
	text := bytes.NewBufferString("# Generated from hack/rights by make generate. Do not edit.\n")
	if err := policy.Execute(text, nil); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[2], text.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
