package profile

import (
	"encoding/json"
	"strings"

	"fr/devc"
)

// Ports is the container ports that a profile wants reachable from the host.
type Ports []devc.Port

// addForwarded reads forwardPorts, where a port may follow the name of a service.
func (p *Ports) addForwarded(data []byte) error {
	return p.add(data, func(text string) ([]devc.Port, error) {
		ports, err := devc.ParsePorts(text)
		if service, _, named := strings.Cut(text, ":"); err == nil && named && service != "localhost" && service != "127.0.0.1" {
			for i := range ports {
				ports[i].Service = service
			}
		}
		return ports, err
	})
}

// addPublished reads appPort, whose entries are values for docker's --publish.
func (p *Ports) addPublished(data []byte) error { return p.add(data, devc.ParsePorts) }

// add reads one entry or a list of them. Each is a number or a string.
func (p *Ports) add(data []byte, parse func(string) ([]devc.Port, error)) error {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil {
		items = []json.RawMessage{data}
	}
	for _, item := range items {
		ports, err := parse(strings.Trim(string(item), "\" \t\n"))
		if err != nil {
			return err
		}
		*p = append(*p, ports...)
	}
	return nil
}
