//! The keys that `[[source]]` and `[[rule]]` share.

/// Declares a table that also takes claims. `#[serde(flatten)]` would hide unknown keys.
macro_rules! table_with_claims {
    (struct $name:ident { $($fields:tt)* }) => {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        pub(super) struct $name {
            $($fields)*
            /// The torch that they were built against, in quotes: "2.8", "2.9.1" or ">=2.9".
            #[schemars(with = "Option<String>")]
            torch: Option<$crate::pytorch::Torch>,
            /// The accelerator: "cu128", "cuda12.8", "rocm6.4" or "cpu".
            #[schemars(with = "Option<String>")]
            accel: Option<$crate::pytorch::Accel>,
            /// Whether they use the C++11 ABI.
            cxx11abi: Option<bool>,
            /// The GPUs that they were compiled for: `["sm89", "ptx90"]`.
            #[serde(default)]
            #[schemars(with = "Vec<String>")]
            archs: Vec<$crate::pytorch::Arch>,
            /// A word that gives them indexes of their own.
            #[schemars(with = "Option<String>")]
            variant: Option<$crate::pytorch::Variant>,
        }

        impl $name {
            fn claims(&self) -> $crate::label::Label {
                $crate::label::Label {
                    torch: self.torch.into(),
                    accel: self.accel.into(),
                    cxx11abi: self.cxx11abi.into(),
                    archs: self.archs.clone(),
                    variant: self.variant.clone().unwrap_or_default(),
                    ..$crate::label::Label::default()
                }
            }
        }
    };
}

pub(super) use table_with_claims;
