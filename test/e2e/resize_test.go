package e2e

import (
	"fmt"
	"strconv"
)

const (
	scaledBy = `{.metadata.managedFields[?(@.subresource=="scale")].manager}`
	hashOf   = `{.metadata.annotations.tideway\.io/hash}`
)

// resizes needs members without admission rules for workloads, which the shared fleet's have.
func (p *pullFleet) resizes(s scope) {
	const db = "statefulsets/db"
	s.apply(p.hub, policy("all", deployments+", {apiVersion: apps/v1, kind: StatefulSet}", duplicated), deployment(1), workload("StatefulSet", "db", 1))
	scale := func(object string, count int) {
		s.Helper()
		s.scale(p.hub, object, count)
		s.awaitRollout(object)
		for _, member := range p.members {
			s.check(member, object, replicas, fmt.Sprint(count))
			// kubectl does not wait for pods to go, on a hub or on one cluster.
			s.await(member, object, "{.status.readyReplicas}", fmt.Sprint(count))
		}
	}
	// Counts are applied until it is known that the member has no rules.
	count := 1
	s.until("who has scaled the copies", "tideway tideway", func() (string, error) {
		count = 3 - count
		scale(web, count)
		return s.get(p.members[0], web, scaledBy) + " " + s.get(p.edge, web, scaledBy), nil
	})
	// One of these is the count of the last apply, which the hash still names.
	applied := s.get(p.members[0], web, hashOf) + s.get(p.edge, web, hashOf)
	for _, count := range []int{3, 1, 2} {
		scale(web, count)
	}
	if now := s.get(p.members[0], web, hashOf) + s.get(p.edge, web, hashOf); now != applied {
		s.Errorf("a count alone was applied: the hashes went from %s to %s", applied, now)
	}

	// Zero takes one write too.
	generation, _ := strconv.Atoi(s.get(p.edge, web, "{.metadata.generation}"))
	s.scale(p.hub, web, 0)
	s.awaitRollout(web)
	scale(web, 2)
	s.check(p.edge, web, "{.metadata.generation}", strconv.Itoa(generation+2))

	// The agent may not scale a StatefulSet, and applies it.
	s.awaitRollout(db)
	scale(db, 2)
	s.check(p.members[0], db, scaledBy, "tideway")
	s.check(p.edge, db, scaledBy, "")

	for _, member := range p.members {
		s.scale(member, web, 4)
		s.await(member, web, replicas, "2")
	}
	scale(web, 1)
	for _, member := range p.members {
		s.kubectl(member, "set", "image", web, "app=other")
		s.await(member, web, "{.spec.template.spec.containers[0].image} "+replicas, "app:1 1")
	}

	// A member's rule for Deployments keeps its say over the count.
	for _, member := range p.members {
		s.applyGlobal(member, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: $NS}, spec: {
			matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}]},
			validations: [{expression: "request.namespace != '$NS' || object.spec.replicas < 3", message: too many}]}}`,
			"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $NS}, spec: {policyName: $NS, validationActions: [Deny]}}")
		s.untilTrue("that the policy is in force", func() bool {
			_, err := s.try(member, "", "patch", web, "--dry-run=server", "-p", `{"spec":{"replicas":3}}`)
			return err != nil
		})
	}
	// The hub and the agent hear of it by watches of their own.
	s.until("who has scaled the copies", "", func() (string, error) {
		scale(web, 2)
		scale(web, 1)
		return s.get(p.members[0], web, scaledBy) + s.get(p.edge, web, scaledBy), nil
	})
	s.scale(p.hub, web, 3)
	s.await(p.hub, webBinding, verdict("FullyApplied"), "FullyAppliedFailed: member1: *too many; member2: *too many")
	for _, member := range p.members {
		s.check(member, web, replicas, "1")
	}
}
