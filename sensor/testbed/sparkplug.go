package testbed

import (
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// Sparkplug encodes a Sparkplug B payload written as JSON. It uses protobuf's
// own encoder, and so shares no code with the decoder under test.
func Sparkplug(t testing.TB, json string) string {
	t.Helper()
	schema, err := sparkplugSchema()
	must(t, err)
	message := dynamicpb.NewMessage(schema.Messages().ByName("Payload"))
	must(t, protojson.Unmarshal([]byte(json), message))
	wire, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	must(t, err)
	return string(wire)
}

// sparkplugFields lists each message's fields by number, from 1, as far as the tests use them.
var sparkplugFields = map[string][][2]string{
	"Payload": {{"timestamp", "UINT64"}, {"metrics", "[]Metric"}, {"seq", "UINT64"}, {"uuid", "STRING"}, {"body", "BYTES"}},
	"Metric": {
		{"name", "STRING"}, {"alias", "UINT64"}, {"timestamp", "UINT64"}, {"datatype", "UINT32"}, {"is_historical", "BOOL"}, {"is_transient", "BOOL"},
		{"is_null", "BOOL"}, {"metadata", "BYTES"}, {"properties", "PropertySet"}, {"int_value", "UINT32"}, {"long_value", "UINT64"},
		{"float_value", "FLOAT"}, {"double_value", "DOUBLE"}, {"boolean_value", "BOOL"}, {"string_value", "STRING"}, {"bytes_value", "BYTES"},
		{"dataset_value", "BYTES"}, {"template_value", "Template"},
	},
	"PropertySet": {{"keys", "[]STRING"}, {"values", "[]PropertyValue"}},
	"PropertyValue": {{"type", "UINT32"}, {"is_null", "BOOL"}, {"int_value", "UINT32"}, {"long_value", "UINT64"},
		{"float_value", "FLOAT"}, {"double_value", "DOUBLE"}, {"boolean_value", "BOOL"}, {"string_value", "STRING"}},
	"Template": {{"version", "STRING"}, {"metrics", "[]Metric"}, {"parameters", "[]BYTES"}, {"template_ref", "STRING"}, {"is_definition", "BOOL"}},
}

var sparkplugSchema = sync.OnceValues(func() (protoreflect.FileDescriptor, error) {
	file := &descriptorpb.FileDescriptorProto{Name: new("sparkplug.proto")}
	for name, fields := range sparkplugFields {
		message := &descriptorpb.DescriptorProto{Name: new(name)}
		for i, f := range fields {
			field := &descriptorpb.FieldDescriptorProto{Name: new(f[0]), Number: new(int32(i + 1))}
			kind, repeated := strings.CutPrefix(f[1], "[]")
			if repeated {
				field.Label = descriptorpb.FieldDescriptorProto_LABEL_REPEATED.Enum()
			}
			if scalar, ok := descriptorpb.FieldDescriptorProto_Type_value["TYPE_"+kind]; ok {
				field.Type = descriptorpb.FieldDescriptorProto_Type(scalar).Enum()
			} else {
				field.TypeName = new("." + kind)
			}
			message.Field = append(message.Field, field)
		}
		file.MessageType = append(file.MessageType, message)
	}
	return protodesc.NewFile(file, nil)
})
