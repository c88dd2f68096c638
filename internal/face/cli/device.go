package cli

import (
	"github.com/spf13/cobra"

	"github.com/docket/docket"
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
		Args:    expects(publicKey(&req.Key, "the key, as the device's `docket whoami` prints it")),
		RunE:    call(a, (*docket.Docket).EnrolDevice, &req, a.printAddedTrust),
	}
	flags := flagsInOrder(cmd)
	flags.StringVar(&req.Name, "name", "", "the `NAME` that reports show")
	flags.StringVar(&req.Code, "code", "", "the only code that it may run, as a `FILE` or sha256:HEX")
	flags.StringVar(&req.Model, "model", "", "the only model that it may run, as a `FILE` or sha256:HEX")
	return cmd
}

func (a *app) devicePublishCommand() *cobra.Command {
	var req docket.PublishOutputsRequest
	return &cobra.Command{
		Use:   "publish RUN",
		Short: "Sign a fact for each output of a finished run",
		Long: `Sign a fact for each step of type "output". The step's output is a JSON object
with subject, property, time and value, and perhaps unit, sigma and checkpoint.
The run must pin the artifacts "code" and "model".`,
		Example: "  docket device publish $RUN",
		Args:    expects(text(&req.Run)),
		RunE: call(a, (*docket.Docket).PublishOutputs, &req, func(r *docket.PublishOutputsResult) {
			a.notef("published %s", count(len(r.Facts), "fact"))
			a.printTokens(r.Tokens...)
		}),
	}
}
