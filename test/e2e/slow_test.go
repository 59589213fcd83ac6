package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
)

// slowUpdates makes every update of some objects take longer, until the test ends.
func (s scope) slowUpdates(c *cluster, delay time.Duration, objects ...string) {
	s.Helper()
	s.interceptUpdates(c, func() { time.Sleep(delay) }, objects...)
}

// interceptUpdates has every update of some objects wait for a function, for up to 30 s.
func (s scope) interceptUpdates(c *cluster, wait func(), objects ...string) {
	s.Helper()
	const warning = "this update was slowed"
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if !*review.Request.DryRun {
			wait()
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Warnings: []string{warning}}
		_ = json.NewEncoder(w).Encode(review) // the API server may have stopped waiting
	}))
	s.Cleanup(server.Close)

	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	var hooks []string
	for _, object := range objects {
		resource, name, _ := strings.Cut(object, "/")
		hooks = append(hooks, fmt.Sprintf(`{name: %s.%s.example, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore, timeoutSeconds: 30,
			clientConfig: {url: %q, caBundle: %s}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
			rules: [{apiGroups: [%q], apiVersions: ["*"], operations: [UPDATE], resources: [%[2]s]}],
			matchConditions: [{name: named, expression: "request.name == '%[1]s'"}]}`, name, resource, server.URL, authority, groups[resource]))
	}
	s.applyGlobal(c, "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: $NS}, webhooks: ["+strings.Join(hooks, ", ")+"]}")
	s.until("a trial update", "*"+warning+"*", func() (string, error) {
		return s.try(c, "", "annotate", objects[0], "--dry-run=server", "slowed=yes")
	})
}
