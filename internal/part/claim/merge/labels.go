package merge

import (
	"encoding/json"
	"strings"

	"github.com/docket/docket/record"
)

// labels holds evidence's labels over those of its source, trimmed and in lower case.
type labels map[string]string

// labelsOf returns the labels of evidence, and the type of its source.
func (ev *evaluation) labelsOf(ref Ref) (all labels, sourceType string, ok bool) {
	if ev.evidence == nil {
		ev.evidence = byRef(ev.ops.Evidence)
	}
	if len(ev.evidence[ref]) == 0 {
		return nil, "", false
	}
	evidence, all := ev.evidence[ref][0], labels{}
	if sources := ev.sources[evidence.Source]; len(sources) > 0 {
		sourceType = sources[0].Type
		all.add(sources[0].Labels)
		all["source_type"] = strings.ToLower(trim(sourceType))
	}
	all.add(evidence.Labels)
	if evidence.Import == nil {
		sourceType = all["source_type"]
	}
	return all, sourceType, true
}

func (ev *evaluation) findSourceTypes() {
	ev.sourceTypes = map[Ref]string{}
	for _, evidence := range ev.ops.Evidence {
		if evidence.Labels == "" && evidence.Source == "" {
			continue
		}
		for _, ref := range evidence.Refs() {
			_, ev.sourceTypes[ref], _ = ev.labelsOf(ref)
		}
	}
}

func (l labels) add(object record.Value) {
	var decoded map[string]any
	if object == "" || json.Unmarshal([]byte(object), &decoded) != nil {
		return
	}
	for name, value := range decoded {
		text, _ := value.(string)
		l[name] = strings.ToLower(trim(text))
	}
}
