package basefile

// Hudi's keys in the footer.
const (
	avroSchemaKey  = "parquet.avro.schema"
	writerModelKey = "writer.model.name"
	bloomKey       = "org.apache.hudi.bloomfilter"
	bloomTypeKey   = "hoodie_bloom_filter_type_code"
	minKeyKey      = "hoodie_min_record_key"
	maxKeyKey      = "hoodie_max_record_key"
	simpleBloom    = "SIMPLE"
)

// Ours.
const (
	// lastKeysKey is present if record keys strictly ascend. It holds each row
	// group's last key in base64, between commas.
	lastKeysKey = "hudifs.sorted.last.keys"
	// gapKey comes last, after a large Bloom filter, and says how to read around that.
	gapKey = "hudifs.filter.gap"
	// attachmentPrefix and a name hold an attachment's offset, size and CRC-32.
	attachmentPrefix = "hudifs.attachment."
)

// createdBy has the form that parquet-mr must parse before it trusts statistics.
// Our keys count only beside it, since tools that rewrite a file may copy them.
const (
	createdByPrefix = "hudifs version "
	createdBy       = createdByPrefix + "1.0.0 (build 0)"
)
