package payload

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CheckFilter checks an MQTT topic filter, such as a lab topic. A broker would
// answer a bad one by closing the connection.
func CheckFilter(filter string) error {
	switch {
	case filter == "":
		return errors.New(`the topic is empty: give one, in quotes if it begins with #`)
	case len(filter) > 65535 || !utf8.ValidString(filter) || strings.ContainsFunc(filter, unicode.IsControl):
		return fmt.Errorf("%.80q is no MQTT topic: remove its control characters, or shorten it", filter)
	case strings.HasPrefix(filter, "$share/") || strings.HasPrefix(filter, "$queue/"):
		return fmt.Errorf("%q is a shared subscription, which would bring only some of the messages: give the topic itself", filter)
	}
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			return fmt.Errorf("%q has a misplaced wildcard: + stands for one whole level, and # for all the last ones, as in plant/+/flow/#", filter)
		}
	}
	return nil
}

// covers reports whether the filter matches a topic, or all that another filter matches.
func covers(filter, topic string) bool {
	if filter == "" || strings.HasPrefix(topic, "$") && filter[0] != '$' {
		return false
	}
	for {
		wanted, restOfFilter, filterGoesOn := strings.Cut(filter, "/")
		level, restOfTopic, topicGoesOn := strings.Cut(topic, "/")
		switch {
		case wanted == "#":
			return true
		case wanted != level && (wanted != "+" || level == "#"):
			return false
		case !filterGoesOn || !topicGoesOn:
			return filterGoesOn == topicGoesOn || restOfFilter == "#"
		}
		filter, topic = restOfFilter, restOfTopic
	}
}

// widest drops the filters that others cover, as a broker may send a copy for each.
// It keeps x beside x/#, which on AWS IoT does not match it.
func widest(filters []string) []string {
	filters = slices.Compact(slices.Sorted(slices.Values(filters)))
	return slices.DeleteFunc(slices.Clone(filters), func(filter string) bool {
		return slices.ContainsFunc(filters, func(other string) bool {
			parent := strings.HasSuffix(other, "/#") && strings.Count(other, "/") > strings.Count(filter, "/")
			return other != filter && covers(other, filter) && !parent
		})
	})
}
