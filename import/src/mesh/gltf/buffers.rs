//! The numbers in a glTF's buffers. The library's own accessors panic on a damaged file and cannot
//! read quantised positions, so these check every range themselves.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::io::Read;
use std::path::{Path, PathBuf};

use data_url::DataUrl;
use gltf::json::accessor::ComponentType;
use gltf::json::validation::Checked::Valid;

use super::json::{Root, item, refuse_unknown};
use crate::ImportError;
use crate::error::at_most;
use crate::limits::MAX_FILE_BYTES;

/// A file's buffers. Each is loaded when it is first needed, so those of textures never are.
pub(super) struct Buffers<'a> {
    root: &'a Root,
    folder: &'a Path,
    /// The binary chunk of a GLB file.
    chunk: Option<&'a [u8]>,
    loaded: Vec<OnceCell<Buffer<'a>>>,
    loaded_bytes: Cell<usize>,
}

struct Buffer<'a> {
    bytes: Cow<'a, [u8]>,
    file: Option<PathBuf>,
}

/// A list of items of `N` numbers each.
pub(super) struct Accessor<'a, const N: usize> {
    pub count: usize,
    /// With none, every item is zero unless it is replaced.
    base: Option<Items<'a, N>>,
    /// The rising indices of the items that a sparse accessor replaces, and their values.
    replaced: Option<(Items<'a, 1>, Items<'a, N>)>,
}

/// Items that have been checked to lie within `bytes`.
struct Items<'a, const N: usize> {
    bytes: &'a [u8],
    stride: usize,
    layout: Layout,
}

#[derive(Clone, Copy)]
struct Layout {
    count: usize,
    kind: ComponentType,
    /// Whether whole numbers stand for fractions of their largest value.
    normalized: bool,
}

impl<'a> Buffers<'a> {
    pub fn new(root: &'a Root, folder: &'a Path, chunk: Option<&'a [u8]>) -> Self {
        let loaded = root.buffers.iter().map(|_| OnceCell::new()).collect();
        Self { root, folder, chunk, loaded, loaded_bytes: Cell::new(0) }
    }

    /// The files that have been read.
    pub fn into_files(self) -> Vec<PathBuf> {
        self.loaded.into_iter().filter_map(|buffer| buffer.into_inner()?.file).collect()
    }

    /// Whether an accessor has no data, so that all its numbers are zero.
    pub fn is_zero(&self, index: usize) -> bool {
        self.root
            .accessors
            .get(index)
            .is_some_and(|it| it.buffer_view.is_none() && it.sparse.is_none())
    }

    pub fn accessor<const N: usize>(&self, index: usize) -> Result<Accessor<'_, N>, ImportError> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        let read = || {
            let wrong_type = || ImportError::new("its type does not suit its use");
            let (Valid(kind), Valid(shape)) = (accessor.component_type, accessor.type_) else {
                return Err(wrong_type());
            };
            if shape.multiplicity() != N {
                return Err(wrong_type());
            }
            let count = accessor.count.0 as usize;
            let layout = Layout { count, kind: kind.0, normalized: accessor.normalized };
            let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
            let view = accessor.buffer_view.filter(|_| count > 0);
            let base = view.map(|view| self.items(view.value(), offset, layout));
            let replaced = accessor.sparse.as_ref().map(|sparse| {
                let (count, indices, values) =
                    (sparse.count.0 as usize, &sparse.indices, &sparse.values);
                let Valid(kind) = indices.component_type else { return Err(wrong_type()) };
                let of_indices = Layout { count, kind: kind.0, normalized: false };
                let of_values = Layout { count, ..layout };
                Ok((
                    self.items(indices.buffer_view.value(), indices.byte_offset.0, of_indices)?,
                    self.items(values.buffer_view.value(), values.byte_offset.0, of_values)?,
                ))
            });
            if base.is_none() && replaced.is_none() && count > 0 {
                // The data is then in an extension that the file should have called required.
                refuse_unknown(&self.root.extensions_used)?;
                return Err(ImportError::new("it has no data"));
            }
            Ok(Accessor { count, base: base.transpose()?, replaced: replaced.transpose()? })
        };
        read().map_err(|error| error.at(format!("accessor {index}")))
    }

    fn items<const N: usize>(
        &self,
        view: usize,
        offset: u64,
        layout: Layout,
    ) -> Result<Items<'_, N>, ImportError> {
        let view = item(&self.root.buffer_views, view, "buffer view")?;
        let buffer = self.buffer(view.buffer.value())?;
        let size = N * layout.kind.size();
        let stride = view.byte_stride.map_or(0, |stride| stride.0).max(size);
        let within = || {
            let start = view.byte_offset.map_or(0, |offset| offset.0 as usize);
            let bytes = buffer.get(start..)?.get(..view.byte_length.0 as usize)?;
            let bytes = bytes.get(offset as usize..)?;
            let needed = layout.count.checked_mul(stride)?.saturating_sub(stride - size);
            bytes.get(..needed)
        };
        let bytes = within().ok_or_else(|| ImportError::new("it runs past the end of its data"))?;
        Ok(Items { bytes, stride, layout })
    }

    fn buffer(&self, index: usize) -> Result<&[u8], ImportError> {
        let cell = item(&self.loaded, index, "buffer")?;
        if let Some(buffer) = cell.get() {
            return Ok(&buffer.bytes);
        }
        let buffer = self.load(index).map_err(|error| error.at(format!("buffer {index}")))?;
        Ok(&cell.get_or_init(|| buffer).bytes)
    }

    fn load(&self, index: usize) -> Result<Buffer<'a>, ImportError> {
        let buffer = &self.root.buffers[index];
        let length = buffer.byte_length.0;
        self.loaded_bytes.update(|bytes| bytes.saturating_add(length as usize));
        at_most(self.loaded_bytes.get(), MAX_FILE_BYTES as usize, "bytes in buffers")?;
        let Some(uri) = &buffer.uri else {
            let Some(chunk) = self.chunk.filter(|_| index == 0) else {
                refuse_unknown(&self.root.extensions_used)?;
                return Err(ImportError::new("it has no data"));
            };
            return Ok(Buffer { bytes: chunk.into(), file: None });
        };
        if let Ok(url) = DataUrl::process(uri) {
            let (bytes, _) =
                url.decode_to_vec().map_err(|_| ImportError::new("its base64 is damaged"))?;
            return Ok(Buffer { bytes: bytes.into(), file: None });
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        let path = self.folder.join(&name);
        if !path.is_file() {
            return Err(ImportError::new(format!("the file {name:?} is missing")));
        }
        let mut bytes = Vec::new();
        std::fs::File::open(&path)?.take(length).read_to_end(&mut bytes)?;
        Ok(Buffer { bytes: bytes.into(), file: Some(path) })
    }
}

impl<const N: usize> Accessor<'_, N> {
    pub fn get(&self, index: usize) -> Result<[f64; N], ImportError> {
        if index >= self.count {
            return Err(ImportError::new(format!("the index {index} is out of range")));
        }
        if let Some((indices, values)) = &self.replaced {
            let (mut low, mut high) = (0, indices.layout.count);
            while low < high {
                let middle = low.midpoint(high);
                match (indices.get(middle)[0] as usize).cmp(&index) {
                    std::cmp::Ordering::Less => low = middle + 1,
                    std::cmp::Ordering::Equal => return Ok(values.get(middle)),
                    std::cmp::Ordering::Greater => high = middle,
                }
            }
        }
        Ok(self.base.as_ref().map_or([0.0; N], |base| base.get(index)))
    }
}

impl<const N: usize> Items<'_, N> {
    fn get(&self, index: usize) -> [f64; N] {
        let Layout { kind, normalized, .. } = self.layout;
        std::array::from_fn(|component| {
            let mut word = [0; 4];
            let start = index * self.stride + component * kind.size();
            word[..kind.size()].copy_from_slice(&self.bytes[start..start + kind.size()]);
            let bits = u32::from_le_bytes(word);
            let (value, largest): (f64, f64) = match kind {
                ComponentType::F32 => return f32::from_bits(bits).into(),
                ComponentType::I8 => ((bits as i8).into(), i8::MAX.into()),
                ComponentType::U8 => (bits.into(), u8::MAX.into()),
                ComponentType::I16 => ((bits as i16).into(), i16::MAX.into()),
                ComponentType::U16 => (bits.into(), u16::MAX.into()),
                ComponentType::U32 => (bits.into(), u32::MAX.into()),
            };
            if normalized { (value / largest).max(-1.0) } else { value }
        })
    }
}
