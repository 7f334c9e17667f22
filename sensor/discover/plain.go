package discover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"softsensor/sensor/notation"
	"softsensor/sensor/payload"
	"softsensor/sensor/payload/document"
)

// Keys by which home-made and unlisted formats commonly name a sample's parts.
var (
	idKeys     = []string{"id", "name", "tag", "tagName", "full_addr", "key"}
	timeKey    = regexp.MustCompile(`(?i)^(t|ts|time|date|datetime|received_at|epoch)$|timestamp$`)
	qualityKey = regexp.MustCompile(`(?i)^(q|qc|qual|valid|is_?valid|is_?good|validity)$|^quality|quality$|^status(_?code)?$`)
	// otherKeys hold numbers that are no measurement.
	otherKeys = []string{"seq", "meta", "metadata", "dataType", "rxInfo", "txInfo", "rx_metadata", "deviceInfo", "ApiVersion", "CollectionId", "fPort", "f_port", "fCnt", "f_cnt",
		"sourcePicoseconds", "serverPicoseconds"}
	opcWord = regexp.MustCompile(`(?i)^(status)?(good|bad|uncertain)`)
	isoTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d`)
)

func among(keys []string, key string) bool {
	return slices.ContainsFunc(keys, func(k string) bool { return strings.EqualFold(k, key) })
}

// samples proposes the numbers in an object, or in each object of an array, at a path.
func (g *guess) samples(samples gjson.Result, path string) {
	for _, sample := range samples.Array() {
		if !sample.IsObject() {
			continue
		}
		base, id := payload.Source{SamplesPath: path}, ""
		for key, value := range sample.All() {
			if among(idKeys, key.Str) && id == "" && value.Type != gjson.JSON && (value.Type == gjson.String || samples.IsArray()) {
				id = document.Clip(value.String())
				base.Where = map[string]string{gjson.Escape(key.Str): id}
			}
		}
		g.members(sample, "", "", base, id)
	}
}

func hasAny(sample gjson.Result, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return sample.Get(path).Exists() && !sample.Get(path).IsObject() })
}

// isTime tells a time by its key or its look.
func isTime(key string, value gjson.Result) bool {
	const fromMillis, toMillis = 1.5e12, 2.5e12
	return timeKey.MatchString(key) || isoTime.MatchString(value.Str) || value.Num > fromMillis && value.Num < toMillis
}

// isQuality takes only a code whose meaning is plain, and under an unknown key only OPC's own words.
func isQuality(key string, value gjson.Result) bool {
	keyed := qualityKey.MatchString(key) && !strings.EqualFold(key, "status") // the decoder knows when that is the value's
	return (keyed || opcWord.MatchString(value.Str)) && new(notation.QualityCodes).Judge(value.String()) != notation.UnknownQuality
}

// detailPath finds the member of an object that passes a test, or else one in an object that tells about its values. The source's own comes first.
func detailPath(object gjson.Result, test func(key string, value gjson.Result) bool) (path string) {
	take := func(found string) {
		if path == "" || strings.Contains(strings.ToLower(found), "source") {
			path = found
		}
	}
	for key, value := range object.All() {
		switch {
		case key.Str == "":
		case value.Type != gjson.JSON && test(key.Str, value):
			take(gjson.Escape(key.Str))
		case value.IsObject() && isDetail(key.Str):
			for part, inner := range value.All() {
				if part.Str != "" && inner.Type != gjson.JSON && (test(key.Str, inner) || test(part.Str, inner)) {
					take(gjson.Escape(key.Str) + "." + gjson.Escape(part.Str))
				}
			}
		}
	}
	return path
}

func isDetail(key string) bool {
	return timeKey.MatchString(key) || qualityKey.MatchString(key) || among(otherKeys, key)
}

// members proposes the numbers in an object, with the nearest time and quality that the decoder would not find by itself.
// Each is named after the last key on its path that says what it is.
func (g *guess) members(object gjson.Result, prefix, subject string, base payload.Source, id string) {
	if path := detailPath(object, isTime); path != "" && (prefix != "" || !hasAny(object, payload.MessageTime)) {
		base.TimePath = prefix + path
	}
	if hasAny(object, payload.MessageQuality) && (prefix == "" || hasAny(object, payload.ValueKeys)) {
		base.QualityPath = ""
	} else if path := detailPath(object, isQuality); path != "" {
		base.QualityPath = prefix + path
	}
	for key, value := range object.All() {
		path, subject := prefix+gjson.Escape(key.Str), subject
		if !among(payload.ValueKeys, key.Str) {
			subject = "_" + key.Str
		}
		switch {
		case key.Str == "" || len(path) >= document.MaxText || isDetail(key.Str) || isTime(key.Str, value) || among(idKeys, key.Str):
		case value.IsObject():
			g.members(value, path+".", subject, base, id)
		case value.IsArray() && value.Get("0").IsObject():
			if base.SamplesPath == "" {
				g.samples(value, path)
			}
		case isNumber(value):
			source := base
			if path != "value" {
				source.ValuePath = path
			}
			g.add(id+subject, source)
		}
	}
}
