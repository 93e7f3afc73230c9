package upload

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math"

	"github.com/bep/imagemeta"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // registers the format

	"snapup/internal/platform/fault"
)

const (
	// These limit the pixels of an upload. A format that takes more memory to decode has a lower limit.
	maxPhotoPixels       = 52_000_000 // a plain JPEG, or all frames of a GIF together
	maxOtherPixels       = 26_000_000
	maxProgressivePixels = 17_000_000

	maxStoredPixels = 4_000_000
	maxFrames       = 1000
	jpegQuality     = 85
)

var errNotAPicture = fault.Field("file", "必须是完整的 JPEG、PNG、GIF 或 WebP 图片",
	"must be a whole JPEG, PNG, GIF or WebP picture")

// picture is an upload of which only the header has been read.
type picture struct {
	file              io.ReadSeeker
	format            string
	size              image.Point
	pixels, maxPixels int64
}

// inspect reads a picture's header to learn its format and size, so that a picture with too many pixels is refused
// before any memory is spent on decoding it. The file's name and declared type play no part.
func inspect(file io.ReadSeeker) (picture, error) {
	size, format, err := image.DecodeConfig(file)
	if err != nil || size.Width < 1 || size.Height < 1 {
		return picture{}, errNotAPicture
	}
	p := picture{
		file: file, format: format, size: image.Pt(size.Width, size.Height),
		pixels: int64(size.Width) * int64(size.Height), maxPixels: maxOtherPixels,
	}
	switch {
	case format != "jpeg":
	case !isSequentialJPEG(file):
		p.maxPixels = maxProgressivePixels
	case size.ColorModel == color.YCbCrModel || size.ColorModel == color.GrayModel:
		p.maxPixels = maxPhotoPixels
	}
	if p.pixels > p.maxPixels {
		return p, fault.Field("file", "图片为 %d×%d，这种格式最多 %d 像素",
			"is %d×%d; the limit for its format is %d pixels", size.Width, size.Height, p.maxPixels)
	}
	return p, nil
}

// isSequentialJPEG reports whether a JPEG is not progressive. Only its frame header says so, which image/jpeg reads
// but does not report. A file with anything unusual before that header counts as progressive, which has the lower
// limit.
func isSequentialJPEG(file io.ReadSeeker) bool {
	const startOfImageBytes = 2
	_, err := file.Seek(startOfImageBytes, io.SeekStart)
	for segments := bufio.NewReader(file); err == nil; {
		var segment struct{ Marker, Length uint16 }
		if binary.Read(segments, binary.BigEndian, &segment) != nil {
			return false
		}
		switch marker := segment.Marker; {
		case marker == 0xffc0 || marker == 0xffc1:
			return true
		case marker == 0xffc4 || marker == 0xffdb || marker == 0xffdd || marker == 0xfffe || marker&0xfff0 == 0xffe0:
			// These segments hold tables and metadata.
			_, err = segments.Discard(int(segment.Length) - 2)
		default:
			return false
		}
	}
	return false
}

// redraw encodes a new file from the pixels alone, so that nothing else in the upload survives.
func (p picture) redraw(ctx context.Context) (content []byte, extension string, err error) {
	orientation := p.orientation()
	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return nil, "", err
	}
	var out bytes.Buffer
	if p.format == "gif" {
		err = p.redrawFrames(&out)
		return out.Bytes(), "gif", err
	}
	decoded, _, err := image.Decode(contextReader{ctx, p.file})
	if err != nil {
		return nil, "", errNotAPicture
	}
	upright := orientAndShrink(decoded, orientation)
	solid, known := upright.(interface{ Opaque() bool })
	if p.format != "png" && known && solid.Opaque() {
		err = jpeg.Encode(&out, upright, &jpeg.Options{Quality: jpegQuality})
		return out.Bytes(), "jpg", err
	}
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, upright)
	return out.Bytes(), "png", err
}

func (p picture) redrawFrames(out io.Writer) error {
	content, err := io.ReadAll(p.file)
	if err != nil {
		return err
	}
	if frames, pixels := p.countFrames(content); frames > maxFrames+1 || pixels > maxPhotoPixels {
		return fault.Field("file", "动图最多 %d 帧，合计 %d 像素",
			"may have at most %d frames, and %d pixels in all", maxFrames, maxPhotoPixels)
	}
	animation, err := gif.DecodeAll(bytes.NewReader(content))
	if err != nil {
		return errNotAPicture
	}
	return gif.EncodeAll(out, animation)
}

// countFrames returns upper bounds on a GIF's frames and their pixels, since the decoder has no limit of its own. It
// counts the first frame at full size. It then counts every run of bytes that could start another: the end of a block,
// an image separator, and a rectangle that lies within the picture.
func (p picture) countFrames(content []byte) (frames int, pixels int64) {
	frames, pixels = 1, p.pixels
	for {
		_, rest, found := bytes.Cut(content, []byte{0x00, 0x2c})
		if !found || len(rest) < 8 {
			return frames, pixels
		}
		number := func(i int) int { return int(binary.LittleEndian.Uint16(rest[2*i:])) }
		left, top, width, height := number(0), number(1), number(2), number(3)
		if left+width <= p.size.X && top+height <= p.size.Y {
			frames++
			pixels += int64(width) * int64(height)
		}
		content = rest
	}
}

var exifFormats = map[string]imagemeta.ImageFormat{
	"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP, "gif": imagemeta.GIF,
}

// orientation returns the picture's EXIF orientation, or 0 if it has none. Broken EXIF is ignored, as browsers do.
func (p picture) orientation() (value uint16) {
	_, _ = p.file.Seek(0, io.SeekStart)
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: p.file, ImageFormat: exifFormats[p.format], Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool {
			return tag.Namespace == "IFD0" && tag.Tag == "Orientation"
		},
		HandleTag: func(tag imagemeta.TagInfo) error {
			value, _ = tag.Value.(uint16)
			return imagemeta.ErrStopWalking
		},
	})
	return value
}

// orientations has a transform for each EXIF orientation except 1, which is upright. Each maps a point of the unit
// square as it is stored to where it should be seen.
var orientations = map[uint16]f64.Aff3{
	2: {-1, 0, 1, 0, 1, 0}, 3: {-1, 0, 1, 0, -1, 1}, 4: {1, 0, 0, 0, -1, 1},
	5: {0, 1, 0, 1, 0, 0}, 6: {0, -1, 1, 1, 0, 0}, 7: {0, -1, 1, -1, 0, 1}, 8: {0, 1, 0, -1, 0, 1},
}

func orientAndShrink(source image.Image, orientation uint16) image.Image {
	width, height := float64(source.Bounds().Dx()), float64(source.Bounds().Dy())
	scale := min(1, math.Sqrt(maxStoredPixels/(width*height)))
	transform, needsOrienting := orientations[orientation]
	if !needsOrienting {
		if scale == 1 {
			return source
		}
		transform = f64.Aff3{1, 0, 0, 0, 1, 0}
	}
	newWidth, newHeight := max(1, math.Floor(width*scale)), max(1, math.Floor(height*scale))
	if sideways := transform[0] == 0; sideways {
		newWidth, newHeight = newHeight, newWidth
	}
	target := image.NewRGBA(image.Rect(0, 0, int(newWidth), int(newHeight)))
	draw.ApproxBiLinear.Transform(target, f64.Aff3{
		transform[0] * newWidth / width, transform[1] * newWidth / height, transform[2] * newWidth,
		transform[3] * newHeight / width, transform[4] * newHeight / height, transform[5] * newHeight,
	}, source, source.Bounds(), draw.Src, nil)
	return target
}

// contextReader fails once its context has ended, which stops a decoder whose request was given up.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(buffer)
}
