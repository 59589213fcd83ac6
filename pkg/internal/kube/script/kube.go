package script

import (
	"cmp"
	"encoding/json"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/model/scriptresult"
)

func requireKube(state *lua.LState) int {
	if state.CheckString(1) != "kube" {
		state.ArgError(1, `the only module is "kube"`)
	}
	state.Push(state.SetFuncs(state.NewTable(), map[string]lua.LGFunction{
		"resourceAdd": func(state *lua.LState) int {
			var sum resource.Quantity
			for i := 1; i <= state.GetTop(); i++ {
				sum.Add(quantityAt(state, i))
			}
			return push(state, sum.String())
		},
		"getResourceQuantity": func(state *lua.LState) int {
			amount := quantityAt(state, 1)
			if amount.Sign() < 0 {
				state.ArgError(1, "the quantity is negative")
			}
			number, _ := strconv.ParseFloat(amount.AsDec().String(), 64) // exact, where scaling by 0.001 is not
			return push(state, number)
		},
		"accuratePodRequirements": func(state *lua.LState) int {
			return push(state, cmp.Or(podspec.Requirements(podAt(state)), &workv1alpha2.ReplicaRequirements{}))
		},
		"getPodDependencies": func(state *lua.LState) int {
			return push(state, append([]podspec.Dependency{}, podspec.Dependencies(podAt(state), cmp.Or(state.OptString(2, ""), metav1.NamespaceDefault))...))
		},
	}))
	return 1
}

func quantityAt(state *lua.LState, i int) (amount resource.Quantity) {
	if value := state.Get(i); value != lua.LNil && value != lua.LString("") {
		var err error
		if amount, err = resource.ParseQuantity(value.String()); err != nil {
			state.ArgError(i, "it is no quantity, such as 500m or 2Gi")
		}
	}
	return amount
}

func podAt(state *lua.LState) corev1.PodSpec {
	var template corev1.PodTemplateSpec
	value, err := fromLua(state.CheckTable(1), 0)
	if err != nil || scriptresult.Decode(value, &template) != nil {
		state.ArgError(1, "it is no pod template")
	}
	return template.Spec
}

func push(state *lua.LState, result any) int {
	var value any
	encoded, err := json.Marshal(result)
	if err = cmp.Or(err, utiljson.Unmarshal(encoded, &value)); err != nil {
		state.RaiseError("%v", err)
	}
	state.Push(toLua(state, value))
	return 1
}
