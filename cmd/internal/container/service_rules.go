package container

import (
	"encoding/json"

	"fr/devc"
)

// serviceRulesKey is the label that holds a container's serviceRules.
const serviceRulesKey = "fr.service-rules"

// serviceRules is what Compose would do when it starts or stops a service, but does not record on the container. fr
// records it there, because a resume reads no Compose file.
type serviceRules struct {
	PostStart []devc.Hook `json:"post_start,omitempty"`
	PreStop   []devc.Hook `json:"pre_stop,omitempty"`
	// Optional names the services in depends_on that have `required: false`.
	Optional map[string]bool `json:"optional,omitempty"`
}

// recordRules labels a service with its rules.
func recordRules(service devc.Object) {
	rules := serviceRules{
		PostStart: devc.Get[[]devc.Hook](service, "post_start"), PreStop: devc.Get[[]devc.Hook](service, "pre_stop"),
		Optional: map[string]bool{},
	}
	for name, dependency := range devc.Get[map[string]devc.Object](service, "depends_on") {
		if string(dependency["required"]) == "false" {
			rules.Optional[name] = true
		}
	}
	text, _ := json.Marshal(rules) // can't fail: the rules were parsed from JSON
	// The label is set even if it is empty, so that it replaces one that the image has.
	devc.AddLabels(service, []devc.Label{{Key: serviceRulesKey, Value: string(text)}})
}

// rulesOf returns the rules of a Compose service's container. One that an older fr made has none.
func rulesOf(member devc.Container) serviceRules {
	var rules serviceRules
	if member.Labels[devc.ComposeServiceLabel] != "" {
		_ = json.Unmarshal([]byte(member.Labels[serviceRulesKey]), &rules)
	}
	return rules
}
