package samples

import (
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestSamplesAreUsedOnceAndOnlyForTheirBasis(t *testing.T) {
	const period = 15 * time.Second
	noon := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	web, api := model.NewRef("apps/v1", "Deployment", "shop", "web"), model.NewRef("apps/v1", "Deployment", "shop", "api")
	basis := scale.Basis{Generation: 1, Count: 5}
	apply := func(ref model.Ref, action scale.SamplingAction) func(*Sampler) {
		return func(s *Sampler) { s.Apply(ref, scale.Sampling{Action: action}, noon) }
	}
	type answer struct{ sites, due, awaits bool }
	for name, c := range map[string]struct {
		then   func(*Sampler)
		basis  scale.Basis
		others []model.Ref
		after  time.Duration
		want   answer
	}{
		"they have come":                            {basis: basis, want: answer{sites: true, due: true}},
		"they have been used":                       {basis: basis, then: func(s *Sampler) { s.Consume(web) }, want: answer{due: true}},
		"another count waits for the next round":    {basis: scale.Basis{Generation: 1, Count: 6}, want: answer{due: true}},
		"an edit needs a round at once":             {basis: scale.Basis{Generation: 2, Count: 5}},
		"so does a target that could not be read":   {basis: basis, then: apply(web, scale.Interrupt)},
		"another target has not been tried":         {basis: basis, others: []model.Ref{api}, want: answer{due: true, awaits: true}},
		"an interruption does not count as a try":   {basis: basis, others: []model.Ref{api}, then: apply(api, scale.Interrupt), want: answer{due: true, awaits: true}},
		"a pause does":                              {basis: basis, others: []model.Ref{api}, then: apply(api, scale.Pause), want: answer{sites: true, due: true}},
		"samples that have waited a period are old": {basis: basis, others: []model.Ref{api}, after: period, want: answer{due: true}},
	} {
		var rounds int
		s := NewSampler(t.Context(), Options{
			Runtime: process.System{}, Period: period, Done: func(model.Ref) { rounds++ }, Connection: func(string) *member.Connection { return nil },
		})
		round := &scale.Round{Basis: basis, Sources: []scale.SampleSource{{Member: "east", Site: autoscale.Site{Cluster: "east"}}}}
		s.Apply(web, scale.Sampling{Action: scale.Start, Round: round}, noon)
		if c.then != nil {
			c.then(s)
		}
		taken := s.Take(web, c.basis, c.others, noon.Add(c.after))
		if got := (answer{taken.Sites != nil, taken.Due.Equal(noon.Add(period)), taken.AwaitsOthers}); got != c.want || rounds != 1 {
			t.Errorf("%s: got %+v after %d rounds, want %+v", name, got, rounds, c.want)
		}
	}
}
