package cli

import (
	"context"
	"encoding/json"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/trust/receipt"
	"github.com/docket/docket/verify"
)

func (a *app) auditServer(ctx context.Context, d *docket.Docket, from string) error {
	result, err := d.AuditServer(ctx, docket.AuditServerRequest{From: from})
	if err != nil {
		return err
	}
	err = a.emit(result, func() {
		a.printf("log %s\n", result.Log)
		a.notes(result.Notes)
		a.printAudit(&result.AuditResult)
	})
	if err != nil || result.OK {
		return err
	}
	return exitFor(verify.Refused)
}

func (a *app) auditReceipt(ctx context.Context, d *docket.Docket, file, from string) error {
	text, err := a.readText(file, receipt.MaxSize)
	if err != nil {
		return err
	}
	audit, err := d.AuditReceipt(ctx, docket.AuditReceiptRequest{Receipt: text, From: from})
	if err != nil {
		return err
	}
	err = a.emit(audit, func() {
		a.printf("%s: %s\n", audit.Verdict, audit.Detail)
		if question, _ := json.Marshal(audit.Question); audit.Question != nil {
			a.printf("  asked   %s at log size %d, %s\n", string(question), audit.LogSize, audit.Time)
		}
		for _, token := range audit.Hidden {
			a.printf("  hidden  %s\n", token)
		}
		for _, token := range audit.Surplus {
			a.printf("  given   %s\n", token)
		}
	})
	if err != nil {
		return err
	}
	return exitFor(audit.Verdict)
}
