package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"
)

const aggregatedAPIs = "aggregated APIs"

// checkAPIServices looks at those that a hub under --aggregated-apis has registered. It notes nothing if there are none.
func (e *checklist) checkAPIServices(ctx context.Context, client kubernetes.Interface) {
	answer := client.Discovery().RESTClient().Get().AbsPath("/apis", apiregistrationv1.SchemeGroupVersion.String()).Resource("apiservices").
		Param("labelSelector", "app.kubernetes.io/managed-by=tideway").SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	var list apiregistrationv1.APIServiceList
	text, err := answer.Raw()
	if err == nil {
		err = json.Unmarshal(text, &list)
	}
	if err != nil {
		e.unread(aggregatedAPIs, "APIServices", err)
		return
	}

	var names, failures []string
	for _, service := range list.Items {
		names = append(names, service.Name)
		switch available := helper.GetAPIServiceConditionByType(&service, apiregistrationv1.Available); {
		case available == nil:
			failures = append(failures, service.Name+" is not Available yet")
		case available.Status != apiregistrationv1.ConditionTrue:
			failures = append(failures, fmt.Sprintf("%s is not Available (%s: %s)", service.Name, available.Reason, available.Message))
		}
	}
	if len(failures) > 0 {
		e.note(aggregatedAPIs, Failed, strings.Join(failures, ", and ")+"; meanwhile no namespace on the hub finishes being deleted",
			"Start a hub process that the API server can reach at its --webhook-url. "+
				"To do without these APIs until one runs, use `kubectl delete apiservice "+strings.Join(names, " ")+"`.")
	} else if len(names) > 0 {
		e.note(aggregatedAPIs, Passed, "the API server reaches a hub process", "")
	}
}
