package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/base/duration"
	"github.com/docket/docket/internal/face/web"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// fieldQuestions are the questions that only some kinds answer. Each is a flag of
// check, and an entry of [verify.Question.Fields].
var fieldQuestions = []struct{ name, help string }{
	{"unit", "it must have this `UNIT`"},
	{"source", "it must have been read from this `SOURCE`"},
	{"select", "it must have been read with this `SELECTOR`"},
	{"expr", "it must have been derived by this formula in `CEL`"},
	{"checkpoint", "it must be a vector from the model with this `DIGEST`"},
	{"namespace", "it must be a claim or a view in this `NAMESPACE`"},
	{"contract", "it must be a view under this `CONTRACT`: an id, or a profile's name"},
	{"scope", "it must be a placement in this `SCOPE`: a name, or the token of one version"},
	{"commit", "it must be about this `REVISION`"},
	{"command", "it must be the run of this `COMMAND`, in the words of a shell"},
	{"exit_code", "with --command, it must have ended with this `STATUS`"},
	{"dir", "it must be a run in this `FOLDER`, from the repository's top (default this one, or the top)"},
	{"item", "it must be a run for the task with this `NAME`"},
	{"nonce", "it must be the first run for its item with this `NONCE`"},
	{"plan", "it must be a report on the evaluation with this `PLAN`"},
	{"steps", "it must be a run of `N` steps"},
	{"tool", "it must be a step that called the tool with this `NAME`"},
	{"input", "it must be a step whose input was this `VALUE`"},
	{"reason", "it must be an absence for this `REASON`"},
	{"purpose", "it must be a bundle with this `PURPOSE`"},
	{"scene", "it must have been read from the satellite scene with this `ID`"},
	{"period", "it must be an Earth bundle for the period `FROM/TO`"},
}

func questionFlags(flags *pflag.FlagSet, q *verify.Question) {
	q.Fields = map[string]string{}
	flags.StringVar(&q.Subject, "subject", "", "it must be about this `SUBJECT`, which may be a place as LAT,LNG")
	flags.StringVar(&q.Property, "property", "", "it must be of this `PROPERTY`")
	flags.Var(valueFlag(&q.Value), "value", "it must have this `VALUE`")
	flags.Var(text(&q.At), "at", "it must be valid at this `TIME`, or on this UTC day")
	flags.Var(text(&q.KnownAt), "known-at", "it must have been the answer at this `TIME`")
	flags.Var(durationFlag(&q.MaxAge), "max-age", "it is stale if older than this `DURATION`, such as 90s, 12h or 7d")
	for _, field := range fieldQuestions {
		flags.Var(entry(q.Fields, field.name), strings.ReplaceAll(field.name, "_", "-"), field.help)
	}
}

// durationFlag returns a flag for a positive duration, which may be in days.
func durationFlag(into *time.Duration) parsed {
	return func(text string) (err error) {
		*into, err = duration.Parse(text)
		return err
	}
}

// checkOptionFlags adds the flags of the receiver's side of a check.
func (a *app) checkOptionFlags(flags *pflag.FlagSet, o *docket.CheckOptions) {
	flags.Var(parsed(func(name string) (err error) {
		o.Proof, err = a.readFile(name, verify.MaxProofSize)
		if inside := web.ProofIn(o.Proof); inside != nil {
			o.Proof = inside
		}
		return err
	}), "proof", "the proof or exported page, as a `FILE`, to check against (default the ledger)")
	flags.Var(a.trustFlag(&o.Trust), "trust", "the trust `FILE` to go by, instead of your own trust")
	flags.Var(each(&o.Require), "require", "more `RUNGS` that must pass: binding, witness, recompute, source, independent, current")
	reachFlags(flags, &o.Reach)
	replayFlags(flags, &o.Replay)
}

func (a *app) trustFlag(into *string) parsed {
	return func(name string) error {
		text, err := a.readText(name, verify.MaxTrustSize)
		*into = text + "\n" // an empty file trusts nobody; no text at all would mean the default
		return err
	}
}

func (a *app) checkCommand() *cobra.Command {
	var req docket.CheckTableRequest
	var text docket.CheckTextRequest
	var verbose bool
	var from string
	cmd := &cobra.Command{
		Use:   "check TOKEN...|FILE",
		Short: "Find out whether to act on a token, a proof or a text with citations",
		Long: `Climb the ladder for each token: hash, binding, signature, log, witness,
recompute, source, current. Ask your own question with --subject, --property and
the like: without one, a genuine record about anything is accepted.
FILE is a proof, or a text whose citations, [VALUE](TOKEN), are each checked.

  accepted   0   no rung failed, and every required rung passed
  refused    1   a rung other than current failed; the value is withheld
  undecided  3   a required rung could not run; the value is withheld
  stale      4   genuine, but no longer so

It also takes emem's tokens and files, which are pooled to vouch for each other.`,
		Example: "  docket check v.docket --trust alice.trust --subject app --property version\n" +
			"  docket check $TESTS --command 'go test ./...' --exit-code 0\n" +
			"  docket check report.md --proof report.docket",
		Args: takes(0, many),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if req.Table.Source != "" || req.Expect.File.Source != "" {
				if from != "" {
					return errors.New("a table is checked with --proof or a ledger; for a server's, use --ledger URL")
				}
				return a.checkTable(ctx, d, req, args, verbose)
			}
			if !text.Exact && !text.Strict && a.namesEmem(args, req.Proof) {
				return a.checkEmem(ctx, d, req.CheckRequest, args, from, verbose)
			}
			return a.check(ctx, d, req.CheckRequest, text, args, from, verbose)
		}),
	}
	cmd.Flags().SortFlags = false
	questionFlags(cmd.Flags(), &req.Question)
	a.runQuestionFlags(cmd, req.Fields)
	textFlags(cmd.Flags(), &text)
	a.checkOptionFlags(cmd.Flags(), &req.CheckOptions)
	cmd.Flags().StringVar(&from, "from", "", "the `URL` of the Docket or emem server to fetch the evidence from")
	a.tableFlags(cmd.Flags(), &req)
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show every rung, even of many results")
	return cmd
}

// check decides from its arguments what kind of check is meant.
func (a *app) check(ctx context.Context, d *docket.Docket, req docket.CheckRequest, text docket.CheckTextRequest, args []string, from string, verbose bool) error {
	tokens, file, err := a.tokensOrFile(args)
	if err == nil && from != "" {
		req.Proof, err = fetchProof(ctx, d, req, docket.FetchRequest{From: from, Tokens: tokens}, args, file)
	}
	switch {
	case err != nil:
		return err
	case file == nil:
		req.Tokens = tokens
	case web.ProofIn(file) != nil: // a verdict on its proof would pass for one on its words
		return fmt.Errorf("%.200q is a page that holds a proof: name it with --proof to check that", args[0])
	case !verify.IsProof(file):
		if text.Text, err = citingText(args[0], file); err != nil {
			return err
		}
		text.Question, text.CheckOptions = req.Question, req.CheckOptions
		return a.checkText(ctx, d, text, verbose)
	case req.Proof != nil:
		return errors.New("there are two proofs: name one file, or tokens with --proof")
	default:
		req.Proof = file
	}
	if text.Exact || text.Strict {
		return errors.New("--exact and --strict are for a text with citations")
	}
	report, err := d.Check(ctx, req)
	if err != nil {
		return err
	}
	return a.report(report, verbose)
}

// fetchProof asks a server for the evidence of tokens, or of a text's citations.
func fetchProof(ctx context.Context, d *docket.Docket, req docket.CheckRequest, fetch docket.FetchRequest, args []string, file []byte) (_ []byte, err error) {
	if req.Proof != nil || verify.IsProof(file) || len(args) == 0 {
		return nil, errors.New("--from fetches a proof: name tokens or a text, and no other proof")
	}
	if file != nil {
		if fetch.Text, err = citingText(args[0], file); err != nil {
			return nil, err
		}
	}
	return d.Fetch(ctx, fetch)
}

// tokensOrFile returns the tokens that args are, or else the content of the one
// file that they name. A citation stands for a file that holds it.
func (a *app) tokensOrFile(args []string) (tokens []record.Token, file []byte, err error) {
	tokens, notToken := parseTokens(args)
	if notToken == nil {
		return tokens, nil, nil
	}
	if len(args) > 1 {
		return nil, nil, fmt.Errorf("%w; name tokens, or one file", notToken)
	}
	if strings.Contains(args[0], "](docket:") || strings.Contains(args[0], "](emem:") {
		return nil, []byte(args[0]), nil
	}
	file, err = a.readFile(args[0], verify.MaxProofSize)
	if errors.Is(err, fs.ErrNotExist) && looksLikeToken(args[0]) {
		err = notToken
	}
	return nil, file, err
}

func looksLikeToken(arg string) bool {
	return strings.Contains(strings.ToLower(arg), "docket:") || len(arg) > 40 && !strings.ContainsAny(arg, `./\`)
}

// detailed is the most results whose every rung is shown unasked.
const detailed = 3

// report prints a report, and returns the exit of its verdict.
func (a *app) report(report *verify.Report, verbose bool) error {
	err := a.emit(report, func() {
		a.printReport(report, verbose, func(i int) string { return report.Results[i].Token.String() })
	})
	if err != nil {
		return err
	}
	return exitFor(report.Verdict)
}

// printReport heads each result with the name that is given for its index.
func (a *app) printReport(report *verify.Report, verbose bool, name func(int) string) {
	tally := map[verify.Verdict]int{}
	for i := range report.Results {
		tally[report.Results[i].Verdict]++
		a.printNamed(name(i), &report.Results[i], verbose || len(report.Results) <= detailed)
	}
	if n := len(report.Results); n != 1 {
		a.printTally(report.Verdict, count(n, "result"), tally)
	}
	a.printf("This does not show %s.\n", strings.Join(report.DoesNotShow, "; "))
}

func (a *app) printTally(verdict verify.Verdict, of string, tally map[verify.Verdict]int) {
	a.printf("%s: of %s, %d accepted, %d stale, %d undecided, %d refused\n", verdict, of,
		tally[verify.Accepted], tally[verify.Stale], tally[verify.Undecided], tally[verify.Refused])
}

func (a *app) printResult(r *verify.Result, rungs bool) { a.printNamed(r.Token.String(), r, rungs) }

func (a *app) printNamed(name string, r *verify.Result, rungs bool) {
	a.printf("%s %s\n", r.Verdict, name)
	if r.Time != nil {
		about := strings.TrimSpace(r.Subject + " " + r.Property)
		if r.Value != "" || r.Absent != "" {
			about += " " + stated(r.Value, r.Unit, r.Absent)
		}
		a.printf("  %s\n", strings.TrimSpace(about+" (valid "+when(*r.Time)+")"))
	}
	if r.Current.Now != "" {
		a.printf("  then %s, now %s\n", measured(r.Current.Then, ""), measured(r.Current.Now, ""))
	}
	if !rungs {
		if r.Reason != "" {
			a.printf("  %s\n", r.Reason)
		}
		return
	}
	for _, f := range r.Rungs {
		a.printf("  %-7s  %-9s  %s\n", f.Status, f.Rung, f.Detail)
	}
}

// by names an author briefly.
func by(author record.Key, agent string) string {
	if agent == "" {
		return fmt.Sprintf("%.8s…", author)
	}
	return fmt.Sprintf("%.8s… as %s", author, agent)
}
