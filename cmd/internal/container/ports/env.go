package ports

import (
	"fmt"
	"slices"
	"strings"
)

// Env returns the NAME=value entries that tell a command its ports. Each lease has one, such as FR_HOST_PORT_3000 or FR_HOST_PORT_DB_5432.
// For the command's own first TCP port, FR_PORT is where to listen, and FR_HOST_PORT is where the host reaches that.
func Env(leases []Lease) (env []string) {
	first := slices.IndexFunc(leases, func(lease Lease) bool { return lease.Service == "" && lease.Protocol == "" })
	if first >= 0 {
		env = append(env, fmt.Sprint("FR_PORT=", leases[first].Number), fmt.Sprint("FR_HOST_PORT=", leases[first].Host))
	}
	for _, lease := range leases {
		env = append(env, fmt.Sprint("FR_HOST_PORT_", strings.Map(inVariableName, strings.ToUpper(lease.String())), "=", lease.Host))
	}
	return env
}

func inVariableName(r rune) rune {
	if (r >= 'A' && r <= 'Z') || (r >= '0' && r <= '9') {
		return r
	}
	return '_'
}
