package sdk_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
)

// typeScript writes type aliases, because an interface would not be assignable to
// Value, and so could not be given to formatValue.
func typeScript(m model) string {
	var b strings.Builder
	fmt.Fprintf(&b, "// %s\n", heading)
	b.WriteString("import type { Decimal, Value } from \"./value.js\";\n\n")
	b.WriteString("/** The request and the result of each operation, by its name. */\nexport interface Operations {\n")
	for _, op := range m.operations {
		fmt.Fprintf(&b, "  /** %s. */\n", op.summary)
		fmt.Fprintf(&b, "  %q: { request: %s; result: %s };\n", op.name, cmp.Or(op.request, "Record<string, never>"), op.result)
	}
	b.WriteString("}\n")
	for _, o := range m.objects {
		fmt.Fprintf(&b, "\nexport type %s = {\n", o.name)
		for _, f := range o.fields {
			name, schema := f.name, f.schema
			if name == "seed" { // the one integer that can be too large for a number
				schema = &jsonschema.Schema{Type: "number"}
			}
			if !f.required {
				name += "?"
			}
			fmt.Fprintf(&b, "  %s: %s;\n", name, typeScriptType(schema, o.sent))
		}
		b.WriteString("};\n")
	}
	return b.String()
}

func typeScriptType(schema *jsonschema.Schema, sent bool) string {
	if schema == nil {
		return "Value"
	}
	switch schema.Type {
	case "string", "boolean":
		return schema.Type
	case "integer":
		return "number"
	case "number":
		if sent {
			return "number | bigint | Decimal"
		}
		return "number | Decimal"
	case "object":
		return "{ [name: string]: " + typeScriptType(schema.AdditionalProperties, sent) + " }"
	case "array":
		item := typeScriptType(schema.Items, sent)
		if schema.MinItems != nil && schema.MaxItems != nil && *schema.MinItems == *schema.MaxItems {
			return "[" + strings.Join(slices.Repeat([]string{item}, int(*schema.MinItems)), ", ") + "]"
		}
		if strings.Contains(item, "|") {
			item = "(" + item + ")"
		}
		return item + "[]"
	}
	return cmp.Or(typeName(schema), "Value")
}
