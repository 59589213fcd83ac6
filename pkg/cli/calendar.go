package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/cli/ical"
	"github.com/tideway-io/tideway/pkg/internal/cli/textfile"
)

func newCalendar() *cobra.Command {
	var s server
	var name string
	var years int
	var dryRun bool
	imports := &cobra.Command{
		Use:   "import FILE.ics",
		Short: "Create or replace a Calendar from the events of an iCalendar file",
		Long: `Create or replace a Calendar from the events of an iCalendar file, or of stdin for "-". Every date on which an event
takes place is listed. With --dry-run it prints the manifest and needs no cluster.`,
		Example: "  tidectl calendar import holidays.ics\n  tidectl calendar import norway.ics --name holidays --dry-run > holidays.yaml",
		Args:    oneArgument("file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			name = cmp.Or(name, strings.ToLower(strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0]))))
			if len(validation.IsDNS1123Subdomain(name)) > 0 {
				return fmt.Errorf("%q cannot name a Calendar; give --name one of lower-case letters, digits and dashes", name)
			} else if years < 1 || years > 100 {
				return errors.New("--years must be from 1 to 100")
			}
			text, err := textfile.Read(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			thisYear := time.Date(time.Now().Year(), 1, 1, 0, 0, 0, 0, time.UTC)
			dates, err := ical.Dates(string(text), thisYear, thisYear.AddDate(years+1, 0, 0).Add(-time.Second))
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			calendar := &scalingv1alpha1.Calendar{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: scalingv1alpha1.CalendarSpec{Dates: dates}}
			if dryRun {
				calendar.SetGroupVersionKind(scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.CalendarKind))
				manifest, err := yaml.Marshal(calendar)
				cmd.Print(string(manifest))
				return err
			}
			c, err := s.client()
			if err != nil {
				return err
			}
			outcome, err := controllerutil.CreateOrPatch(cmd.Context(), c, calendar, func() error {
				calendar.Spec.Dates = dates
				return nil
			})
			if err != nil {
				return fmt.Errorf("storing Calendar %s: %w", name, err)
			}
			last := dates[len(dates)-1]
			cmd.Printf("Calendar %s is %s, with dates from %.10s to %s.\n", name, outcome, dates[0], last[len(last)-len(time.DateOnly):])
			return nil
		},
	}
	s.addFlags(imports, false)
	imports.Flags().StringVar(&name, "name", "", "the Calendar's name (default: the file's)")
	imports.Flags().IntVar(&years, "years", 10, "for how many years after this one to follow events that repeat")
	imports.Flags().BoolVar(&dryRun, "dry-run", false, "print the manifest, and store nothing")
	cmd := &cobra.Command{Use: "calendar", Short: "Manage the Calendars that ScalingPlans take their holidays from"}
	cmd.AddCommand(imports)
	return cmd
}
