package localstack

import (
	"os"
	"strings"
)

// ForgetSettings removes the SNAPUP_ variables from this process, except the two that choose the server programs.
// Children would otherwise inherit them from the user's shell, and might connect to the user's real servers.
func ForgetSettings() {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "SNAPUP_") && name != "SNAPUP_REDIS_SERVER" && name != "SNAPUP_MYSQL_SERVER" {
			os.Unsetenv(name)
		}
	}
}
