package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

func (a *app) deviceCommand() *cobra.Command {
	return parent("device", "Take a device's facts only as the outputs of its signed runs",
		"  docket device enrol $KEY --name SAT-042", a.deviceEnrolCommand(), a.devicePublishCommand())
}

func (a *app) deviceEnrolCommand() *cobra.Command {
	var req docket.EnrolDeviceRequest
	cmd := &cobra.Command{
		Use:     "enrol KEY",
		Aliases: []string{"enroll"},
		Short:   "Trust a key as a device",
		Long: `Add a device line to your trust. The key's facts are then admitted, and accepted,
only if one of its runs put out that subject, property, time and value, and pins
its code and model. Enrol it again to allow other code or another model as well.`,
		Example: "  docket device enrol $KEY --name SAT-042 --code flight.sh --model ndvi.onnx",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if err := req.Key.UnmarshalText([]byte(args[0])); err != nil {
				return fmt.Errorf("the key, as the device's `docket whoami` prints it: %w", err)
			}
			added, err := d.EnrolDevice(ctx, req)
			if err != nil {
				return err
			}
			return a.emit(added, func() {
				a.notef("added %s to %s", count(len(added.Lines), "line"), added.File)
				for _, line := range added.Lines {
					a.notef("  %s", line)
				}
			})
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&req.Name, "name", "", "the `NAME` that reports show")
	cmd.Flags().StringVar(&req.Code, "code", "", "the only code that it may run, as a `FILE` or sha256:HEX")
	cmd.Flags().StringVar(&req.Model, "model", "", "the only model that it may run, as a `FILE` or sha256:HEX")
	return cmd
}

func (a *app) devicePublishCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "publish RUN",
		Short: "Sign a fact for each output of a finished run",
		Long: `Sign a fact for each step of type "output". The step's output is a JSON object
with subject, property, time and value, and perhaps unit, sigma and checkpoint.
The run must pin the artifacts "code" and "model".`,
		Example: "  docket device publish $RUN",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			token, err := record.ParseToken(args[0])
			if err != nil {
				return err
			}
			result, err := d.PublishOutputs(ctx, docket.PublishOutputsRequest{Run: token})
			if err != nil {
				return err
			}
			if !a.json {
				a.notef("published %s", count(len(result.Facts), "fact"))
			}
			return a.wrote(result, result.Tokens...)
		}),
	}
}
