package input

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestTimesAsPeopleTypeThem(t *testing.T) {
	shanghai, _ := time.LoadLocation("Asia/Shanghai")
	want := time.Date(2030, 1, 5, 9, 30, 0, 0, shanghai)
	for _, typed := range []string{
		"2030-01-05T09:30:00", "2030-01-05 09:30", " 2030-1-5  9:30 ",
		"2030/01/05 09:30:00", "2030.1.5 9:30", "2030年1月5日 9:30",
		"２０３０－０１－０５　０９：３０", "2030-01-05t01:30:00z", "2030-01-05T09:30+08:00",
		"2030-01-05 09:30:00 +0800", "2030-01-04T20:30-05",
		"2030-01-05T01:30:00.000Z", "2030-01-05T09:30:00.0009",
	} {
		if got, err := timeIn(shanghai, "beginTime", typed); err != nil || !got.Equal(want) {
			t.Errorf("%q: got %s, %v", typed, got, err)
		}
	}
}

func TestWhatIsNoSingleInstantIsRefusedByName(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	for typed, cause := range map[string]string{
		"": "required", "tomorrow": "as in", "2030-01-05": "as in",
		"05/01/2030 09:30": "as in", "2030-01-05 9:30 PM": "as in",
		"2030-02-30 09:30": "no real date", "2030-01-05 24:00": "no real date", "0001-01-01T00:00:00Z": "no real date",
		"2030-01-05T09:30+99:00": "no real date", "2030-03-31 02:30": "daylight", "2030-10-27 02:30": "daylight",
	} {
		_, err := timeIn(berlin, "endTime", typed)
		if err == nil || !strings.HasPrefix(err.Error(), "endTime: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", typed, err, cause)
		}
	}
}

func FuzzTime(f *testing.F) {
	f.Add("2030-01-05T09:30:00.123+08:00")
	f.Add("2030年10月27日 3:00")
	f.Add("2030-01-05T09:30+24:60")
	berlin, _ := time.LoadLocation("Europe/Berlin")
	f.Fuzz(func(t *testing.T, typed string) {
		read, err := timeIn(berlin, "time", typed)
		if err != nil || read.Year() == 1971 || read.Year() == 9000 {
			return
		}
		if again, err := timeIn(berlin, "time", read.UTC().Format(time.RFC3339Nano)); err != nil || !again.Equal(read) {
			t.Fatalf("%q was read as %s, and that as %s, %v", typed, read, again, err)
		}
	})
}
