package network

import (
	"net/netip"
	"time"

	"fr/runner"
)

// The proxy's name and port in the closed network.
const (
	ProxyHost = "fr-proxy"
	ProxyPort = 3128
)

// These are paths in the proxy's container. ListFile holds a List as JSON, and is read for each request.
const (
	ProgramPath = "/fr-proxy"
	ListFolder  = "/list"
	ListFile    = "allow.json"
)

// Task is the first argument of the proxy's program. The second is the task's settings, as JSON.
type Task string

const (
	// ServeTask is the proxy itself, and takes a Service.
	ServeTask Task = "serve"
	// SealTask takes a bridge's name, and makes the engine's host drop what arrives on it.
	SealTask Task = "seal"
	// ProbeTask takes a Probe, and fails if the proxy is down or the network is not closed.
	ProbeTask Task = "probe"
	// RelayTask takes a Relay. It passes the requests for an API from the closed network to a broker, through its stdin and stdout.
	RelayTask Task = "relay"
	// BrokerTask runs on the host. It reads a Broker from stdin, prints the relay's port, and ends when stdin does.
	BrokerTask Task = "broker"
)

// Service is what a proxy is fixed to when it is made.
type Service struct {
	// Subnet is the closed network. The proxy takes requests only from there.
	Subnet netip.Prefix
	// Peers are the names by which the workspace's containers know each other.
	Peers    []string
	Forwards []Forward
}

// Forward is a published port. The proxy listens on Port, and passes all on to a container's HOST:PORT.
type Forward struct {
	Port int
	UDP  bool
	To   string
}

// Probe names the closed network, and addresses of the engine's host that must not answer there.
type Probe struct {
	Subnet netip.Prefix
	Host   []netip.Addr
}

// Relay is the broker's end in the closed network. Port 0 means any. API is the destination, for the log.
type Relay struct {
	Subnet netip.Prefix
	Port   int
	API    Rule
}

// Broker lends a key to the requests that carry its placeholder.
type Broker struct {
	Loan
	Subnet netip.Prefix
	// Exec runs the proxy's program in its container, given a task.
	Exec runner.Command
}

// Loan is the use of one key, for one API.
type Loan struct {
	// URL is the start of the API's addresses, and Paths are the endpoints under it that may be called.
	URL   string
	Paths []string
	// Header carries Key, which may be "" if the API needs none.
	Header      KeyHeader
	Key         string
	Placeholder string
}

// HasRealKey reports false for no key, and for a dummy such as a local server takes, which is short and turns up in other text by chance.
func (l Loan) HasRealKey() bool {
	const shortest = 12
	return len(l.Key) >= shortest
}

// KeyHeader is the header in which an API takes its key.
type KeyHeader string

// Bearer has the word Bearer before the key.
const (
	Bearer KeyHeader = "Authorization"
	APIKey KeyHeader = "X-Api-Key"
)

// Verdict is what the proxy did with a request.
type Verdict string

// The verdicts.
const (
	Allowed Verdict = "allowed"
	Denied  Verdict = "denied"
)

// Reason says why a request was denied. For one that was allowed it is "", or Brokered.
type Reason string

// The reasons.
const (
	NotListed      Reason = "not_listed"
	PrivateAddress Reason = "private_address"
	Brokered       Reason = "model_api"
	NotBrokered    Reason = "not_a_model_call"
)

// Event is a line of the proxy's log.
type Event struct {
	Host    string  `json:"host"`
	Port    uint16  `json:"port"`
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason"`
	// Address is the private one that Host led to.
	Address string    `json:"address,omitempty"`
	Last    time.Time `json:"last"`
}
