package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
)

// scheduleLayout writes a time as a schedule with seconds and a year.
const scheduleLayout = "5 4 15 2 1 * 2006"

// view is the fleet at one moment, as each API server tells it.
type view struct {
	rows    []row
	history *autoscalingv1alpha1.ExecutionHistory
}

type row struct {
	cluster              string
	desired, pods, ready int32
}

func (d *demo) look(ctx context.Context) (view, error) {
	var v view
	var rules autoscalingv1alpha1.CronFederatedHPA
	if err := d.clusters[0].Get(ctx, web, &rules); err != nil {
		return v, err
	}
	for i, history := range rules.Status.ExecutionHistories {
		if history.RuleName == ruleName && d.ruleAdded {
			v.history = &rules.Status.ExecutionHistories[i]
		}
	}
	for _, c := range d.clusters {
		var deployment appsv1.Deployment
		if err := c.Get(ctx, web, &deployment); client.IgnoreNotFound(err) != nil {
			return v, fmt.Errorf("reading from %s: %w", c.name, err)
		}
		v.rows = append(v.rows, row{c.name, ptr.Deref(deployment.Spec.Replicas, 0), deployment.Status.Replicas, deployment.Status.ReadyReplicas})
	}
	return v, nil
}

func (v view) settled() bool {
	var shared int32
	for _, r := range v.rows {
		if r.pods != r.desired || r.ready != r.desired {
			return false
		}
		shared += r.desired
	}
	return shared == 2*v.rows[0].desired
}

func (v view) fired(rule autoscalingv1alpha1.CronFederatedHPARule) bool {
	return v.history != nil && len(v.history.SuccessfulExecutions) > 0 &&
		v.history.SuccessfulExecutions[0].ScheduleTime.UTC().Format(scheduleLayout) == rule.Schedule
}

func (v view) table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	_, _ = io.WriteString(table, "  CLUSTER\tDESIRED\tREADY\tPODS\n")
	for _, r := range v.rows {
		pods := strings.Repeat("●", int(r.ready)) + strings.Repeat("○", int(max(0, r.pods-r.ready)))
		_, _ = fmt.Fprintf(table, "  %s\t%d\t%d\t%s\n", r.cluster, r.desired, r.ready, pods)
	}
	_ = table.Flush()
	switch h := v.history; {
	case h == nil:
	case h.NextExecutionTime != nil:
		fmt.Fprintf(&text, "  rule %s is due at %s\n", ruleName, h.NextExecutionTime.Format(time.TimeOnly))
	case len(h.SuccessfulExecutions) > 0:
		fmt.Fprintf(&text, "  rule %s fired at %s\n", ruleName, h.SuccessfulExecutions[0].ExecutionTime.Format(time.TimeOnly))
	}
	return text.String()
}

// screen redraws a table in place on a terminal. Elsewhere it prints each new version.
type screen struct {
	out      io.Writer
	terminal bool
	shown    string
}

func newScreen(out io.Writer) *screen {
	file, isFile := out.(*os.File)
	return &screen{out: out, terminal: isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (s *screen) say(text string) {
	_, _ = fmt.Fprintln(s.out, text)
	s.shown = ""
}

func (s *screen) show(table string) {
	var lead string
	switch {
	case table == s.shown:
		return
	case s.shown != "" && s.terminal:
		lead = fmt.Sprintf("\x1b[%dA\x1b[J", strings.Count(s.shown, "\n"))
	case s.shown != "":
		lead = "\n"
	}
	_, _ = io.WriteString(s.out, lead+table)
	s.shown = table
}
