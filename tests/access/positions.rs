//! Lines and columns.

use proptest::prelude::*;

use protocol::position::*;

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_line_ending_gives_the_same_lines(parts in prop::collection::vec("[a-zé😀 ]{0,6}", 1..8)) {
        for ending in ["\n", "\r\n", "\r"] {
            let text = parts.join(ending);
            prop_assert_eq!(lines(&text).collect::<Vec<_>>(), parts.clone());
        }
    }

    #[test]
    fn columns_and_offsets_agree(before in "[aé😀\t]{0,12}", after in "[aé😀]{0,4}") {
        let line = format!("{before}{after}");
        prop_assert_eq!(byte_offset(&line, utf16_len(&before)), before.len());
    }

    #[test]
    fn no_column_splits_a_character(line in "[aé😀]{0,12}", column in 0..40u32) {
        prop_assert!(line.is_char_boundary(byte_offset(&line, column)));
    }
}
