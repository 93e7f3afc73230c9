package upload

import (
	"context"
	"io"
	"time"
)

// Settings say where pictures are kept.
type Settings struct {
	Dir     string `name:"upload-dir" help:"Folder for uploaded pictures, made at the first upload. It can be nginx's imgs." default:"imgs"`
	PerHour int    `name:"uploads-per-hour" help:"Pictures that one user may upload in an hour." default:"200"`

	// The environment variables are named here, because the flag parser would turn S3 into S_3.
	S3URL         string `name:"s3-url" env:"SNAPUP_S3_URL" help:"Endpoint of S3-compatible storage, which then takes the folder's place." placeholder:"https://HOST"`
	S3Bucket      string `name:"s3-bucket" env:"SNAPUP_S3_BUCKET" help:"An existing bucket, which can be private." placeholder:"NAME"`
	S3Region      string `name:"s3-region" env:"SNAPUP_S3_REGION" help:"The bucket's region. Default: ask the server." placeholder:"REGION"`
	S3AccessKey   string `name:"s3-access-key" env:"SNAPUP_S3_ACCESS_KEY" help:"Access key id." placeholder:"ID"`
	S3SecretKey   string `name:"s3-secret-key" env:"SNAPUP_S3_SECRET_KEY" help:"Secret key. Prefer the variable to the flag." placeholder:"KEY"`
	S3VirtualHost bool   `name:"s3-virtual-host" env:"SNAPUP_S3_VIRTUAL_HOST" help:"Always address the bucket as BUCKET.HOST, for servers that refuse HOST/BUCKET."`
}

// File is a picture being read.
type File struct {
	io.ReadSeekCloser
	Modified time.Time
}

// store keeps files under names that fs.ValidPath accepts.
type store interface {
	put(ctx context.Context, name string, content []byte) error
	// open fails with fs.ErrNotExist if there is no such file.
	open(ctx context.Context, name string) (File, error)
	// remove succeeds if there is no such file.
	remove(ctx context.Context, name string) error
}
