package devc

import (
	"fmt"
	"strconv"
	"strings"
)

// Flag is the long name of an option of `docker run`.
type Flag string

// The options that fr has to understand. Other is the Flag of every other argument.
const (
	Other       Flag = ""
	EnvFlag     Flag = "--env"
	EnvFileFlag Flag = "--env-file"
	MountFlag   Flag = "--mount"
	NameFlag    Flag = "--name"
	NetworkFlag Flag = "--network"
	PublishFlag Flag = "--publish"
	VolumeFlag  Flag = "--volume"
)

// flagsByName holds each of Docker's spellings of those options.
var flagsByName = map[string]Flag{
	"--env": EnvFlag, "-e": EnvFlag,
	"--env-file": EnvFileFlag,
	"--mount":    MountFlag,
	"--name":     NameFlag,
	"--network":  NetworkFlag, "--net": NetworkFlag,
	"--publish": PublishFlag, "-p": PublishFlag,
	"--volume": VolumeFlag, "-v": VolumeFlag,
}

// Option is a flag with its value, or any other word as Value.
type Option struct {
	Flag  Flag
	Value string
}

// Arg is the option as one argument.
func (o Option) Arg() string {
	if o.Flag == Other {
		return o.Value
	}
	return string(o.Flag) + "=" + o.Value
}

// ParseOptions reads a profile's runArgs, in any of Docker's spellings.
func ParseOptions(args []string) []Option {
	var options []Option
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		if len(name) > 2 && flagsByName[name[:2]] != Other { // as in -p8080:80
			name, value, joined = name[:2], args[i][2:], true
		}
		flag := flagsByName[name]
		switch {
		case flag == Other || (!joined && i+1 == len(args)):
			flag, value = Other, args[i]
		case !joined:
			i++
			value = args[i]
		}
		options = append(options, Option{Flag: flag, Value: value})
	}
	return options
}

// Port is a port of a container.
type Port struct {
	Number int `json:"container"`
	// Service is "" for the container that commands run in.
	Service string `json:"service,omitempty"`
	// Protocol is "" for TCP.
	Protocol string `json:"protocol,omitempty"`
}

// String is the port as a profile names it, such as "3000" or "db:5432".
func (p Port) String() string {
	return strings.Trim(fmt.Sprintf("%s:%d/%s", p.Service, p.Number, p.Protocol), ":/")
}

// maxPortRange keeps a typing mistake from requesting thousands of ports.
const maxPortRange = 200

// ParsePorts returns the container's side of a --publish value.
func ParsePorts(text string) ([]Port, error) {
	numbers, protocol, _ := strings.Cut(text[strings.LastIndexByte(text, ':')+1:], "/")
	from, to, isRange := strings.Cut(numbers, "-")
	if !isRange {
		to = from
	}
	first, _ := strconv.Atoi(from)
	last, _ := strconv.Atoi(to)
	if first < 1 || last < first || last > 65535 || last-first >= maxPortRange {
		return nil, fmt.Errorf("%q does not end in a port, or in a range of up to %d", text, maxPortRange)
	}
	var ports []Port
	for number := first; number <= last; number++ {
		ports = append(ports, Port{Number: number, Protocol: strings.TrimPrefix(protocol, "tcp")})
	}
	return ports, nil
}
