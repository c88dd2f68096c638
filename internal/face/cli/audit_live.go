package cli

import (
	"cmp"
	"context"

	"github.com/spf13/pflag"

	"github.com/docket/docket"
)

// liveAuditFlags returns the flags that only "audit --live" takes.
func liveAuditFlags(req *docket.AuditLiveRequest) *pflag.FlagSet {
	flags := pflag.NewFlagSet("live", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.IntVar(&req.Sample, "sample", 0, "read `N` facts, drawn at random (default all)")
	flags.Uint32Var(&req.Seed, "seed", 0, "repeat the draw that had this `NUMBER`")
	flags.StringVar(&req.Reader, "reader", "", "only the facts that this `VERSION` of a reader made, such as csv@1")
	flags.BoolVar(&req.Supersede, "supersede", false, "write the right value in place of each wrong fact")
	reachFlags(flags, &req.Reach)
	return flags
}

func (a *app) auditLive(ctx context.Context, d *docket.Docket, req docket.AuditLiveRequest) error {
	r, err := d.AuditLive(ctx, req)
	if err != nil {
		return err
	}
	if err := a.emit(r, func() { a.printLiveAudit(r) }); err != nil {
		return err
	}
	return exitFor(r.Verdict)
}

func (a *app) printLiveAudit(r *docket.AuditLiveResult) {
	const listed = 50
	mended := 0
	for i, f := range r.Findings {
		if f.SupersededBy != nil {
			mended++
		}
		if i >= listed {
			continue
		}
		a.printf("%s %s (%s)\n  %s %s: %s\n", f.Outcome, f.Token, f.Reader, f.Subject, f.Property, f.Detail)
		if f.Now != "" {
			a.printf("  it says %s, and the source %s\n", measured(cmp.Or(f.Then, "nothing"), ""), measured(f.Now, ""))
		}
		if f.SupersededBy != nil {
			a.printf("  superseded by %s\n", *f.SupersededBy)
		} else if f.NotMended != "" {
			a.printf("  not superseded: %s\n", f.NotMended)
		}
	}
	if more := len(r.Findings) - listed; more > 0 {
		a.printf("and %d more, which --json lists\n", more)
	}
	a.printf("drew %d of %s (seed %d), and read %d\n", r.Sampled, count(r.Population, "fact"), r.Seed, r.Sampled-r.Unread)
	if read := r.Right + r.Wrong; read > 0 {
		a.printf("%d of %d wrong: %.1f%%, 95%% interval %.1f%% to %.1f%% (%d misread, %d changed, %d superseded)\n",
			r.Wrong, read, 100*float64(r.Wrong)/float64(read), 100*r.Interval[0], 100*r.Interval[1], r.Misread, r.Changed, mended)
	}
}
