package influx

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// catalog is what the database holds, each part fetched when first needed.
type catalog struct {
	// fields lists each measurement's fields.
	fields map[string][]string
	// tagged has a Source for each value of each tag.
	tagged []Source
}

// String spells the source as the config does.
func (s Source) String() string {
	text := fmt.Sprintf("{measurement: %q, field: %q", s.Measurement, s.Field)
	if len(s.Tags) > 0 {
		text += ", tags: " + flow(s.Tags)
	}
	return text + "}"
}

func flow(tags map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		pairs = append(pairs, fmt.Sprintf("%q: %q", key, tags[key]))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

// locate fills in what the source leaves open. It looks for one of the names
// among the fields, then the measurements, then the tags' values.
func (r *Reader) locate(ctx context.Context, s Source, names []string) (Source, error) {
	if s.Measurement != "" && s.Field != "" && len(s.Tags) > 0 {
		return s, nil
	}
	if err := r.listFields(ctx); err != nil {
		return s, err
	}
	named := func(text string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.EqualFold(name, text) })
	}
	var byField, byMeasurement, byValue []Source
	for _, measurement := range slices.Sorted(maps.Keys(r.catalog.fields)) {
		if s.Measurement != "" && s.Measurement != measurement {
			continue
		}
		for _, field := range r.catalog.fields[measurement] {
			here := Source{Measurement: measurement, Field: field, Tags: s.Tags}
			switch {
			case s.Field != "" && s.Field != field:
			case named(field):
				byField = append(byField, here)
			case s.Field == "" && !strings.EqualFold(field, "value") && len(r.catalog.fields[measurement]) > 1:
			case named(measurement):
				byMeasurement = append(byMeasurement, here)
			default:
				byValue = append(byValue, here)
			}
		}
	}
	found := byField
	if len(found) == 0 {
		found = byMeasurement
	}
	if len(found) == 0 && len(s.Tags) == 0 && len(byValue) > 0 {
		var err error
		if found, err = r.byTag(ctx, byValue, named); err != nil {
			return s, err
		}
	}
	if len(found) == 0 && (s.Measurement != "" || s.Field != "" || len(s.Tags) > 0) {
		found = byValue
	}
	switch len(found) {
	case 0:
		return s, fmt.Errorf("%w: %q has no such field, measurement or tag value: say where it is, as in influxdb: {measurement: inlet, field: cod}", ErrNotFound, r.settings.Bucket)
	case 1:
		return found[0], nil
	}
	return s, fmt.Errorf("it is in %d places: choose one, such as influxdb: %s or influxdb: %s", len(found), found[0], found[1])
}

// byTag narrows the sources to those with a tag whose value is the name, or a topic that ends in it.
func (r *Reader) byTag(ctx context.Context, sources []Source, named func(string) bool) ([]Source, error) {
	if r.catalog.tagged == nil {
		tagged := []Source{}
		err := r.query(ctx, "SHOW TAG VALUES WITH KEY =~ /./", func(chunk series) error {
			eachPair(chunk.rows, func(key, value gjson.Result) {
				tagged = append(tagged, Source{Measurement: chunk.name, Tags: map[string]string{key.Str: value.Str}})
			})
			return nil
		})
		if err != nil {
			return nil, err
		}
		r.catalog.tagged = tagged
	}
	var found []Source
	for _, t := range r.catalog.tagged {
		for _, value := range t.Tags {
			at := slices.IndexFunc(sources, func(s Source) bool { return s.Measurement == t.Measurement })
			if at >= 0 && (named(value) || named(value[strings.LastIndex(value, "/")+1:])) {
				t.Field = sources[at].Field
				found = append(found, t)
			}
		}
	}
	return found, nil
}

func (r *Reader) listFields(ctx context.Context) error {
	if r.catalog.fields != nil {
		return nil
	}
	fields := map[string][]string{}
	err := r.query(ctx, "SHOW FIELD KEYS", func(chunk series) error {
		eachPair(chunk.rows, func(key, _ gjson.Result) { // a field is listed once for each type that it has had
			if !slices.Contains(fields[chunk.name], key.Str) {
				fields[chunk.name] = append(fields[chunk.name], key.Str)
			}
		})
		return nil
	})
	if err == nil {
		delete(fields, estimateMeasurement) // the sensor must not learn from itself
		delete(fields, alarmMeasurement)
		r.catalog.fields = fields
	}
	return err
}
