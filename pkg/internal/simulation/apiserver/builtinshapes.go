package apiserver

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// typeRules is what Kubernetes knows about a Go type beyond its struct tags.
type typeRules struct {
	defaults map[string]any
	complete func(map[string]any) map[string]any
	// keys replace the patch merge key in a list of this type.
	keys   []string
	atomic bool
}

var rulesByType = map[reflect.Type]typeRules{
	reflect.TypeFor[metav1.LabelSelector]():        {atomic: true},
	reflect.TypeFor[metav1.OwnerReference]():       {atomic: true},
	reflect.TypeFor[corev1.LocalObjectReference](): {atomic: true},
	reflect.TypeFor[corev1.ObjectReference]():      {atomic: true},
	reflect.TypeFor[corev1.ConfigMapKeySelector](): {atomic: true},
	reflect.TypeFor[corev1.SecretKeySelector]():    {atomic: true},
	reflect.TypeFor[corev1.NodeSelector]():         {atomic: true},
	reflect.TypeFor[corev1.ObjectFieldSelector]():  {atomic: true, defaults: map[string]any{"apiVersion": "v1"}},

	reflect.TypeFor[appsv1.DeploymentSpec]():     {defaults: map[string]any{"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600}},
	reflect.TypeFor[appsv1.DeploymentStrategy](): {complete: rollingUpdateOf(map[string]any{"maxSurge": "25%", "maxUnavailable": "25%"})},
	reflect.TypeFor[appsv1.ReplicaSetSpec]():     {defaults: map[string]any{"replicas": 1}},
	reflect.TypeFor[appsv1.DaemonSetSpec]():      {defaults: map[string]any{"revisionHistoryLimit": 10}},
	reflect.TypeFor[appsv1.StatefulSetSpec](): {defaults: map[string]any{
		"replicas": 1, "revisionHistoryLimit": 10, "podManagementPolicy": "OrderedReady", "persistentVolumeClaimRetentionPolicy": map[string]any{},
	}},
	reflect.TypeFor[appsv1.DaemonSetUpdateStrategy]():                         {complete: rollingUpdateOf(map[string]any{"maxSurge": 0, "maxUnavailable": 1})},
	reflect.TypeFor[appsv1.StatefulSetUpdateStrategy]():                       {complete: rollingUpdateOf(map[string]any{"partition": 0})},
	reflect.TypeFor[appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy](): {defaults: map[string]any{"whenDeleted": "Retain", "whenScaled": "Retain"}},

	reflect.TypeFor[autoscalingv2.HorizontalPodAutoscalerSpec](): {defaults: map[string]any{"minReplicas": 1}},
	reflect.TypeFor[batchv1.CronJobSpec](): {defaults: map[string]any{
		"concurrencyPolicy": "Allow", "suspend": false, "successfulJobsHistoryLimit": 3, "failedJobsHistoryLimit": 1,
	}},
	reflect.TypeFor[batchv1.Job](): {complete: completeJob},

	reflect.TypeFor[corev1.PodSpec](): {defaults: map[string]any{
		"restartPolicy": "Always", "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler",
		"terminationGracePeriodSeconds": 30, "securityContext": map[string]any{},
	}},
	reflect.TypeFor[corev1.Container](): {
		defaults: map[string]any{"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}, complete: completeContainer,
	},
	reflect.TypeFor[corev1.ContainerPort]():               {defaults: map[string]any{"protocol": "TCP"}, keys: []string{"containerPort", "protocol"}},
	reflect.TypeFor[corev1.ConfigMapVolumeSource]():       {defaults: map[string]any{"defaultMode": 0o644}},
	reflect.TypeFor[corev1.SecretVolumeSource]():          {defaults: map[string]any{"defaultMode": 0o644}},
	reflect.TypeFor[corev1.PodStatus]():                   {defaults: map[string]any{"phase": "Pending"}},
	reflect.TypeFor[corev1.ServicePort]():                 {defaults: map[string]any{"protocol": "TCP"}, keys: []string{"port", "protocol"}, complete: completeServicePort},
	reflect.TypeFor[corev1.ServiceSpec]():                 {defaults: map[string]any{"type": "ClusterIP", "sessionAffinity": "None"}},
	reflect.TypeFor[corev1.Secret]():                      {defaults: map[string]any{"type": "Opaque"}},
	reflect.TypeFor[corev1.PersistentVolumeClaimSpec]():   {defaults: map[string]any{"volumeMode": "Filesystem"}},
	reflect.TypeFor[corev1.PersistentVolumeClaimStatus](): {defaults: map[string]any{"phase": "Pending"}},
	reflect.TypeFor[corev1.Namespace]():                   {complete: completeNamespace},
	reflect.TypeFor[corev1.NamespaceSpec]():               {defaults: map[string]any{"finalizers": []any{"kubernetes"}}},
	reflect.TypeFor[corev1.NamespaceStatus]():             {defaults: map[string]any{"phase": "Active"}},
}

func rollingUpdateOf(parameters map[string]any) func(map[string]any) map[string]any {
	return func(strategy map[string]any) map[string]any {
		if asString(strategy["type"]) == "" {
			strategy = with(strategy, "type", "RollingUpdate")
		}
		if strategy["type"] == "RollingUpdate" && strategy["rollingUpdate"] == nil {
			strategy = with(strategy, "rollingUpdate", parameters)
		}
		return strategy
	}
}

func completeContainer(container map[string]any) map[string]any {
	if container["imagePullPolicy"] != nil {
		return container
	}
	image := asString(container["image"])
	if strings.HasSuffix(image, ":latest") || !strings.Contains(image, ":") {
		return with(container, "imagePullPolicy", "Always")
	}
	return with(container, "imagePullPolicy", "IfNotPresent")
}

func completeServicePort(port map[string]any) map[string]any {
	if port["targetPort"] == nil || isEmpty(port["targetPort"]) {
		return with(port, "targetPort", port["port"])
	}
	return port
}

func completeJob(job map[string]any) map[string]any {
	spec := clone(asMap(job["spec"]))
	if spec["completions"] == nil && spec["parallelism"] == nil {
		spec["completions"] = 1
	}
	for name, value := range map[string]any{"parallelism": 1, "backoffLimit": 6, "completionMode": "NonIndexed", "suspend": false} {
		if spec[name] == nil {
			spec[name] = value
		}
	}
	return with(job, "spec", spec)
}

func completeNamespace(namespace map[string]any) map[string]any {
	return withPath(namespace, lookUp(namespace, "metadata", "name"), "metadata", "labels", corev1.LabelMetadataName)
}

// shapesByType derives shapes from Go types, each once.
type shapesByType map[reflect.Type]*shape

func (known shapesByType) of(t reflect.Type) *shape {
	switch {
	case t.Kind() == reflect.Pointer:
		return known.of(t.Elem())
	case encodesItself(t):
		return nil
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Map:
		return &shape{items: known.of(t.Elem())}
	case t.Kind() != reflect.Struct:
		return nil
	case known[t] != nil:
		return known[t]
	}
	rules := rulesByType[t]
	s := &shape{fields: map[string]field{}, complete: rules.complete, atomic: rules.atomic}
	known[t] = s
	for name, value := range rules.defaults {
		s.defaults = append(s.defaults, defaultValue{name, value})
	}
	for _, f := range jsonFields(t) {
		s.fields[f.name] = known.fieldOf(f)
		if zero := zeroInJSON(f); zero != nil {
			s.defaults = append(s.defaults, defaultValue{f.name, zero})
		}
	}
	return s
}

func (known shapesByType) fieldOf(f jsonField) field {
	s := known.of(f.Type)
	mergeKey := f.Tag.Get("patchMergeKey")
	switch kind := f.Type.Kind(); {
	case kind == reflect.Map:
		s.atomic = f.name == "selector" || f.name == "nodeSelector"
	case kind != reflect.Slice || !strings.Contains(f.Tag.Get("patchStrategy"), "merge"):
	case mergeKey == "":
		s.isSet = true
	case rulesByType[f.Type.Elem()].keys != nil:
		s.keys = rulesByType[f.Type.Elem()].keys
	default:
		s.keys = []string{mergeKey}
	}
	return field{shape: s, omitEmpty: f.omitEmpty && f.Type.Kind() != reflect.Pointer && f.Type.Kind() != reflect.Struct}
}

// zeroInJSON returns what a field that was never set looks like, or nil if it is left out.
func zeroInJSON(f jsonField) any {
	switch kind := f.Type.Kind(); {
	case kind == reflect.Struct && !encodesItself(f.Type):
		return map[string]any{}
	case f.omitEmpty:
		return nil
	case kind == reflect.String:
		return ""
	case kind == reflect.Bool:
		return false
	case kind == reflect.Int32, kind == reflect.Int64:
		return int64(0)
	}
	return nil
}

// blankOf returns the structs and lists that the zero value of a struct has in JSON.
func blankOf(t reflect.Type) map[string]any {
	blank := map[string]any{}
	for _, f := range jsonFields(t) {
		switch kind := f.Type.Kind(); {
		case kind == reflect.Struct && !encodesItself(f.Type):
			blank[f.name] = blankOf(f.Type)
		case kind == reflect.Slice && !f.omitEmpty:
			blank[f.name] = []any{}
		}
	}
	return blank
}

func encodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]())
}

// jsonField is a field of a struct, or of one that it embeds.
type jsonField struct {
	reflect.StructField
	name                string
	omitEmpty, omitZero bool
}

func jsonFields(t reflect.Type) []jsonField {
	var fields []jsonField
	for f := range t.Fields() {
		tag := strings.Split(f.Tag.Get("json"), ",")
		switch {
		case tag[0] == "-" || !f.IsExported():
		case tag[0] == "":
			for _, inner := range jsonFields(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				fields = append(fields, inner)
			}
		default:
			fields = append(fields, jsonField{
				StructField: f, name: tag[0], omitEmpty: slices.Contains(tag[1:], "omitempty"), omitZero: slices.Contains(tag[1:], "omitzero"),
			})
		}
	}
	return fields
}
