cdef extern from "io/rows.hpp" namespace "mixwell" nogil:
    cdef struct RowFormat:
        size_t fields
        const int32_t* slots
        char separator, decimal_mark
        cbool empty_is_nan

    cdef struct RowOutput:
        double* values
        size_t rows, columns

    cdef struct RowProgress:
        int stop
        size_t bytes, lines, rows, field, field_begin, field_end

    const size_t kLabelScale
    const int32_t kUnread, kText, kFirstLabel

    void c_parse_rows "mixwell::parse_rows"(
        const char* text, size_t size, RowFormat& format, RowOutput& output, int threads,
        RowProgress& progress
    ) except +


cdef extern from "io/number.hpp" namespace "mixwell" nogil:
    cbool c_parse_number "mixwell::parse_number"(const char*, const char*, char, double&)


LABEL_SCALE = kLabelScale
UNREAD_FIELD, TEXT_FIELD, FIRST_LABEL_FIELD = kUnread, kText, kFirstLabel
cdef tuple ROW_STOPS = ("end", "full", "comment", "too few", "too many", "not a number", "not text")


cdef class RowParser:
    """Parses lines of numbers. `slots` says where each field goes, as in rows.hpp."""

    cdef RowFormat format
    cdef const int32_t[::1] slots
    cdef readonly size_t columns

    def __cinit__(self, slots, str separator, str decimal_mark, cbool empty_is_nan):
        self.slots = np.array(slots, dtype=np.int32)
        if self.slots.shape[0] == 0:
            raise ValueError("a row has at least one field")
        cdef Py_ssize_t field
        cdef int64_t slot
        for field in range(self.slots.shape[0]):
            slot = self.slots[field]
            if slot <= kFirstLabel:
                slot = kFirstLabel - slot
            if slot >= 0:
                self.columns = max(self.columns, <size_t>(slot + 1))
        self.format.fields, self.format.slots = self.slots.shape[0], &self.slots[0]
        self.format.separator, self.format.decimal_mark = ord(separator), ord(decimal_mark)
        self.format.empty_is_nan = empty_is_nan

    def parse(self, const uint8_t[::1] text, double[:, ::1] out, int threads):
        """Parse whole lines into `out`, until it is full or a comment or a bad line comes."""
        if <size_t>out.shape[1] != self.columns or self.columns == 0 or out.shape[0] == 0:
            raise ValueError(f"out needs at least one row of {self.columns} columns")
        return self.run(text, RowOutput(&out[0, 0], out.shape[0], self.columns), threads)

    def skip(self, const uint8_t[::1] text, size_t rows):
        """Pass over up to `rows` rows without reading them."""
        return self.run(text, RowOutput(NULL, rows, 0), 1)

    cdef run(self, const uint8_t[::1] text, RowOutput output, int threads):
        cdef size_t size = text.shape[0]
        if size > 0xFFFFFFFFUL:
            raise ValueError("text must come in pieces of less than 4 GiB")
        cdef const char* start = NULL
        if size:
            start = <const char*>&text[0]
        cdef RowProgress done
        with nogil:
            c_parse_rows(start, size, self.format, output, threads, done)
        field = (done.field, done.field_begin, done.field_end)
        return ROW_STOPS[done.stop], done.bytes, done.lines, done.rows, field


def parse_number(bytes text, str decimal_mark="."):
    """Return the number that `text` spells, or None."""
    cdef const char* begin = text
    cdef const char* end = begin + len(text)
    cdef double value = 0
    return value if c_parse_number(begin, end, ord(decimal_mark), value) else None


cdef extern from "io/r_objects.hpp" namespace "mixwell" nogil:
    cdef struct RObject:
        pass

    cdef cppclass RObjects "std::vector<mixwell::RObject>":
        const RObject* data()
        size_t size()

    cdef cppclass CRScanner "mixwell::RScanner":
        CRScanner(int64_t start, size_t max_depth, size_t max_objects) except +
        RScan scan(const uint8_t* bytes, size_t size) except +
        int64_t position()
        const RObjects& objects()

    cdef enum class RScan:
        pass

    const size_t kStepBytes "mixwell::RScanner::kStepBytes"


R_STEP_BYTES = kStepBytes
cdef tuple R_SCANS = ("needs more", "done", "unknown type", "malformed", "too deep", "too many")


cdef class RScanner:
    """Lists the objects in a stream of R's serialisation, as in r_objects.hpp."""

    cdef CRScanner* scanner

    def __cinit__(self, uint32_t start, uint32_t max_depth, int32_t max_objects):
        self.scanner = new CRScanner(start, max_depth, max_objects)

    def __dealloc__(self):
        del self.scanner

    @property
    def position(self):
        return self.scanner.position()

    def scan(self, const uint8_t[::1] window):
        """Take some bytes from `position` on."""
        require_that(<size_t>window.shape[0] >= kStepBytes, "the bytes of one step")
        cdef RScan state
        with nogil:
            state = self.scanner.scan(&window[0], window.shape[0])
        return R_SCANS[<int>state]

    def objects(self):
        cdef size_t size = self.scanner.objects().size() * sizeof(RObject)
        fields = [(name, "i4") for name in ("type", "parent", "tag", "is_attribute")]
        return np.frombuffer(
            (<const char*>self.scanner.objects().data())[:size],
            [*fields, ("start", "i8"), ("size", "i8")],
        )
