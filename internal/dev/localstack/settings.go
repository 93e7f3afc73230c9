package localstack

import (
	"os"
	"strings"
)

// ForgetSettings removes the SNAPUP_ variables from this process, all but those that choose the server programs.
// The shell's can then neither change a child's defaults nor point it at someone's real servers.
func ForgetSettings() {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "SNAPUP_") && name != "SNAPUP_REDIS_SERVER" && name != "SNAPUP_MYSQL_SERVER" {
			os.Unsetenv(name)
		}
	}
}
