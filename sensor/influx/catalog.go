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
	// tagged has, by measurement and field, a Source for each value of each tag.
	tagged map[[2]string][]Source
}

// String spells the source as the config does.
func (s Source) String() string {
	text := fmt.Sprintf("{measurement: %q, field: %q", s.Measurement, s.Field)
	if len(s.Tags) > 0 {
		text += ", tags: " + flow(s.Tags)
	}
	return text + "}"
}

// selection is the query for the source's values, series by series.
func (s Source) selection(p period) string {
	conditions := []string{p.condition()}
	for key, value := range s.Tags {
		conditions = append(conditions, identifier(key)+"::tag = "+literal(value))
	}
	return fmt.Sprintf("SELECT %s::field FROM %s WHERE %s GROUP BY *", identifier(s.Field), identifier(s.Measurement), strings.Join(conditions, " AND "))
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
	var found []Source
	for _, s := range sources {
		tagged, err := r.listTags(ctx, s)
		if err != nil {
			return nil, err
		}
		for _, t := range tagged {
			for _, value := range t.Tags {
				if named(value) || named(value[strings.LastIndex(value, "/")+1:]) {
					found = append(found, t)
				}
			}
		}
	}
	return found, nil
}

// listTags asks for one point of each series. SHOW TAG VALUES would answer for
// another bucket on InfluxDB 2, and for the last day alone on 3.
func (r *Reader) listTags(ctx context.Context, s Source) ([]Source, error) {
	key := [2]string{s.Measurement, s.Field}
	if tagged, known := r.catalog.tagged[key]; known {
		return tagged, nil
	}
	var tagged []Source
	seen := map[[2]string]bool{}
	err := r.querySlices(ctx, r.period, func(p period) string { return s.selection(p) + " LIMIT 1" }, func(chunk series) error {
		for _, tag := range slices.Sorted(maps.Keys(chunk.tags)) {
			if pair := [2]string{tag, chunk.tags[tag]}; !seen[pair] {
				seen[pair], tagged = true, append(tagged, Source{Measurement: s.Measurement, Field: s.Field, Tags: map[string]string{tag: pair[1]}})
			}
		}
		return nil
	})
	if err == nil {
		r.catalog.tagged[key] = tagged
	}
	return tagged, err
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
		for _, own := range []string{estimateMeasurement, alarmMeasurement, "effluent_forecast", "effluent_outlook"} {
			delete(fields, own) // the sensor must not learn from itself
		}
		r.catalog = catalog{fields: fields, tagged: map[[2]string][]Source{}}
	}
	return err
}
